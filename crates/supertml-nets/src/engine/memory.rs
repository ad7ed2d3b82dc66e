//! Lends the kernels' pooled buffers to Burn, which gives them back by dropping its tensors.
#![expect(unsafe_code, reason = "Burn's interface for foreign memory is unsafe")]

use std::mem::MaybeUninit;

use burn::backend::flex::FlexTensor;
use burn::tensor::{DType, TensorData};
use cubecl_environment::bytes::{AccessError, AccessPolicy, AllocationController, AllocationProperty, Bytes};
use supertml_kernels::Buffer;

struct Lent(Buffer);

impl AllocationController for Lent {
    fn alloc_align(&self) -> usize {
        Buffer::ALIGNMENT
    }

    fn property(&self) -> AllocationProperty {
        // `Native` would invite Burn to adopt the memory as a `Vec`.
        AllocationProperty::Other
    }

    unsafe fn memory_mut(&mut self, _: AccessPolicy) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        // SAFETY: these are the buffer's own bytes, and the caller promises to write only initialised ones.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), size_of_val(&self.0[..])) })
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        // SAFETY: these are the buffer's own bytes.
        Ok(unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), size_of_val(&self.0[..])) })
    }

    fn duplicate(&self) -> Option<Box<dyn AllocationController>> {
        Some(Box::new(Self(self.0.clone())))
    }
}

pub(super) fn lend(buffer: Buffer, dims: impl Into<[usize; 4]>) -> FlexTensor {
    let len = size_of_val(&buffer[..]);
    // SAFETY: a buffer is initialised throughout.
    let bytes = unsafe { Bytes::from_controller(Box::new(Lent(buffer)), len) };
    FlexTensor::from_data(TensorData::from_bytes(bytes, dims.into(), DType::F32))
}
