//! Attaches a kernel and its gradient to Burn's autodiff, through the backend extension interface.

use std::sync::{Arc, Mutex};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use supertml_kernels::Dims;

use super::Tensor;

/// From the output's gradient, and which inputs want one, to the inputs' gradients.
type Gradient<const N: usize> = Box<dyn FnOnce(FlexTensor, [bool; N]) -> [Option<FlexTensor>; N] + Send>;

/// Burn wants a state that can be cloned, but a gradient must own its tensors alone to work in place.
#[derive(Clone)]
struct State<const N: usize>(Arc<Mutex<Option<Gradient<N>>>>);

impl<const N: usize> std::fmt::Debug for State<N> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a kernel's gradient")
    }
}

#[derive(Debug)]
struct Kernel;

impl<const N: usize> Backward<Flex, N> for Kernel {
    type State = State<N>;

    fn backward(self, ops: Ops<State<N>, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = ops.state.0.lock().ok().and_then(|mut state| state.take()).expect("a step is walked back once");
        let wanted = ops.parents.each_ref().map(Option::is_some);
        let results = gradient(dense(gradients.consume::<Flex>(&ops.node)), wanted);
        for (parent, result) in ops.parents.into_iter().zip(results) {
            if let (Some(parent), Some(result)) = (parent, result) {
                gradients.register::<Flex>(parent.id, result);
            }
        }
    }
}

/// Runs a kernel on the tensors' own memory. The kernel returns its output and the way back.
pub(super) fn attach<const N: usize, G>(
    inputs: [Tensor; N],
    kernel: impl FnOnce([FlexTensor; N]) -> (FlexTensor, G),
) -> Tensor
where
    G: FnOnce(FlexTensor, [bool; N]) -> [Option<FlexTensor>; N] + Send + 'static,
{
    if !inputs.iter().any(|input| input.device().is_autodiff()) {
        return wrap(kernel(inputs.map(unwrap)).0);
    }
    let inputs = inputs.map(|input| input.autodiff().try_into_primitive::<Autodiff<Flex>>().expect("a CPU tensor"));
    let record = Kernel.prepare::<NoCheckpointing>(inputs.each_ref().map(|input| input.node())).compute_bound();
    let (output, gradient) = kernel(inputs.map(|input| dense(input.into_primitive())));
    Tensor::from_primitive::<Autodiff<Flex>>(match record.stateful() {
        OpsKind::Tracked(record) => record.finish(State(Arc::new(Mutex::new(Some(Box::new(gradient))))), output),
        OpsKind::UnTracked(record) => record.finish(output),
    })
}

/// The memory of a tensor that is outside autodiff.
pub(super) fn unwrap(tensor: Tensor) -> FlexTensor {
    dense(tensor.try_into_primitive::<Flex>().expect("a CPU tensor"))
}

pub(super) fn wrap(tensor: FlexTensor) -> Tensor {
    Tensor::from_primitive::<Flex>(tensor)
}

/// A tensor whose storage is exactly its values, in order.
fn dense(tensor: FlexTensor) -> FlexTensor {
    let whole = tensor.as_slice::<f32>().is_some_and(|values| values.len() == tensor.storage::<f32>().len());
    if whole { tensor } else { FlexTensor::from_data(tensor.into_data()) }
}

pub(super) fn dims(tensor: &FlexTensor) -> Dims {
    tensor.layout().shape().dims::<4>().into()
}
