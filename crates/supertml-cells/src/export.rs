//! An ensemble as ONNX nodes.
