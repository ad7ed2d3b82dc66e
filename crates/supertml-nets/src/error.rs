use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no backbone named {name:?}; choose one of {known}")]
    UnknownBackbone { name: String, known: String },
    #[error("--stages is {stages}, but {backbone} has stages 1 to {most}")]
    Stages { stages: usize, backbone: &'static str, most: usize },
    #[error("{backbone} needs pictures of at least {least} pixels, and these have {side}")]
    TooSmall { backbone: &'static str, side: usize, least: usize },
    #[error(
        "could not download the weights of {backbone} ({cause}). Fetch {address} on a machine that reaches it, and pass \
         the file as --weights FILE"
    )]
    Download { backbone: &'static str, address: String, cause: String },
    #[error(
        "the weights of {backbone} are not on the Hugging Face hub. Fetch {address}, and pass the file as --weights FILE"
    )]
    NotOnHub { backbone: &'static str, address: &'static str },
    #[error("{}: {cause}", path.display())]
    WeightsFile { path: PathBuf, cause: String },
    #[error("the tensor {0} is missing")]
    MissingTensor(String),
    #[error("the tensor {name} has the shape {found:?}, but the network needs {needed:?}")]
    TensorShape { name: String, found: Vec<usize>, needed: Vec<usize> },
    #[error("the tensor {name} holds {found} values, but the network needs floats")]
    TensorType { name: String, found: String },
    #[error("the tensor {name} cannot be read: {cause}")]
    TensorBytes { name: String, cause: std::io::Error },
    #[error("the tensor {0} holds a value that is not finite")]
    TensorValue(String),
    #[error("this build has no GPU support: install it again with `--features gpu`, or use --device cpu")]
    NoGpuSupport,
    #[error("no GPU was found ({0}): install a Vulkan, Metal or DirectX 12 driver for the card, or use --device cpu")]
    NoGpu(String),
}
