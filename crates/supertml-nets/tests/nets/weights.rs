use safetensors::tensor::TensorView;
use supertml_nets::Weights;

use crate::case::Case;

/// The message for the committed weights after a change to one tensor.
fn refusal(change: impl Fn(TensorView) -> Option<TensorView>) -> String {
    let (case, folder) = (Case::grey(), tempfile::tempdir().unwrap());
    let tensors = case.tensors().tensors().into_iter().filter_map(|(name, tensor)| {
        let tensor = if name == "layer2.0.conv1.weight" { change(tensor)? } else { tensor };
        Some((name, tensor))
    });
    let path = folder.path().join("changed.safetensors");
    safetensors::serialize_to_file(tensors, None, &path).unwrap();
    let graph = case.backbone().features(32, 1, 4).unwrap();
    Weights::pretrained(&graph, case.backbone(), Some(&path), 0).unwrap_err().to_string()
}

#[test]
fn a_missing_tensor_is_an_error() {
    let message = refusal(|_| None);
    assert!(
        message.contains("changed.safetensors") && message.contains("layer2.0.conv1.weight is missing"),
        "{message}"
    );
}

#[test]
fn a_tensor_of_the_wrong_shape_is_an_error() {
    let message = refusal(|tensor| TensorView::new(tensor.dtype(), vec![16, 16, 9, 1], tensor.data()).ok());
    assert!(message.contains("[16, 16, 9, 1]") && message.contains("[16, 16, 3, 3]"), "{message}");
}

#[test]
fn weights_are_written_as_pytorch_holds_them() {
    let case = Case::grey();
    let graph = case.backbone().features(32, 1, 4).unwrap();
    for (parameter, values) in Weights::read(&graph, &case.tensors(), "").unwrap().tensors(&graph) {
        assert_eq!(values, case.floats(&parameter.name), "{}", parameter.name);
    }
}
