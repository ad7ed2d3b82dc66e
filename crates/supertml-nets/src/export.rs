//! A network as ONNX nodes.
