//! The registry of backbones. A new variant is a row here; a new family is also a builder beside this file.

mod mobilenet;
mod nasnet;
mod polynet;
mod resnet;
mod senet;

use serde::{Deserialize, Serialize};

use self::resnet::ResNet;
use self::senet::SeNet;
use crate::graph::{Colours, Graph, Node};
use crate::{Error, Result, head};

/// Every backbone can be cut at four depths.
const STAGES: usize = 4;

/// A builder of networks. Its layers' names, the first convolution's among them, are those of the published weights.
trait Family: std::fmt::Debug + Sync {
    /// Adds the first so many stages.
    fn trunk(&self, graph: &mut Graph, stages: usize) -> Node;

    /// Adds the published head, all but its last layer.
    fn summit(&self, graph: &mut Graph, trunk: Node) -> Node {
        graph.means(trunk)
    }

    /// The side of the smallest picture that it can read.
    fn least_side(&self) -> usize {
        8
    }
}

/// Where a backbone's pretrained weights are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// On the Hugging Face hub, under `timm/` and the backbone's name.
    Hub,
    /// Perhaps there, but timm itself takes them from this address.
    HubOr(&'static str),
    /// Only at this address, from which the user fetches them.
    Publisher(&'static str),
    /// There are none.
    Random,
}

#[derive(Debug)]
pub struct Backbone {
    /// timm's name, with the tag of its weights after the dot.
    pub name: &'static str,
    /// The side of the pictures that it was pretrained on.
    pub side: usize,
    pub source: Source,
    colours: Colours,
    family: &'static dyn Family,
}

const IMAGENET: Colours = Colours { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };
const INCEPTION: Colours = Colours { mean: [0.5; 3], deviation: [0.5; 3] };

const fn usual(name: &'static str, family: &'static dyn Family) -> Backbone {
    Backbone { name, side: 224, source: Source::Hub, colours: IMAGENET, family }
}

/// The first row is the default. A name given without a tag means the first row that has that name.
pub const BACKBONES: &[Backbone] = &[
    usual("resnet18.tv_in1k", &ResNet::standard([2, 2, 2, 2], false)),
    usual("resnet18.a1_in1k", &ResNet::standard([2, 2, 2, 2], false)),
    usual("resnet34.a1_in1k", &ResNet::standard([3, 4, 6, 3], false)),
    usual("resnet34.tv_in1k", &ResNet::standard([3, 4, 6, 3], false)),
    usual("resnet50.a1_in1k", &ResNet::standard([3, 4, 6, 3], true)),
    usual("resnet50.tv_in1k", &ResNet::standard([3, 4, 6, 3], true)),
    usual("seresnet50.a1_in1k", &SeNet { blocks: [3, 4, 6, 3], wide: false, caffe: false }),
    Backbone {
        source: Source::HubOr(
            "https://github.com/rwightman/pytorch-image-models/releases/download/v0.1-cadene/se_resnet50-ce0d4300.pth",
        ),
        ..usual("legacy_seresnet50.in1k", &SeNet { blocks: [3, 4, 6, 3], wide: false, caffe: true })
    },
    usual("senet154.gluon_in1k", &SeNet { blocks: [3, 8, 36, 3], wide: true, caffe: false }),
    Backbone {
        source: Source::HubOr(
            "https://github.com/rwightman/pytorch-image-models/releases/download/v0.1-weights/legacy_senet154-e9eb9fe6.pth",
        ),
        ..usual("legacy_senet154.in1k", &SeNet { blocks: [3, 8, 36, 3], wide: true, caffe: true })
    },
    Backbone {
        side: 331,
        source: Source::Publisher("http://data.lip6.fr/cadene/pretrainedmodels/polynet-f71d82a5.pth"),
        ..usual("polynet", &polynet::PolyNet)
    },
    Backbone { side: 331, colours: INCEPTION, ..usual("nasnetalarge.tf_in1k", &nasnet::NASNET_A_LARGE) },
    Backbone { side: 331, colours: INCEPTION, ..usual("pnasnet5large.tf_in1k", &nasnet::PNASNET_5_LARGE) },
    usual("mobilenetv3_small_100.lamb_in1k", &mobilenet::V3_SMALL),
    // Small enough for tests and trial runs.
    Backbone {
        source: Source::Random,
        ..usual("resnet_micro", &ResNet { blocks: [1; 4], widths: [16; 4], bottleneck: false })
    },
];

impl Backbone {
    pub fn named(name: &str) -> Result<&'static Self> {
        let wanted = name.strip_prefix("timm/").unwrap_or(name);
        let matches = |backbone: &&Self| backbone.name == wanted || backbone.name.split('.').next() == Some(wanted);
        BACKBONES.iter().find(matches).ok_or_else(|| Error::UnknownBackbone {
            name: name.to_owned(),
            known: BACKBONES.iter().map(|backbone| backbone.name).collect::<Vec<_>>().join(", "),
        })
    }

    /// The side of the smallest picture that it can read.
    pub fn least_side(&self) -> usize {
        self.family.least_side()
    }

    /// How many numbers it learns, without a last layer.
    pub fn parameters(&self) -> usize {
        let mut graph = Graph::new(self.side, 3, self.colours);
        let trunk = self.family.trunk(&mut graph, STAGES);
        self.family.summit(&mut graph, trunk);
        graph.parameters().iter().filter(|parameter| parameter.learned()).map(|parameter| parameter.values()).sum()
    }

    /// The first stages, ending in the mean of each channel: a frozen reader of pictures.
    pub fn features(&self, side: usize, channels: usize, stages: usize) -> Result<Graph> {
        let (mut graph, trunk) = self.trunk(side, channels, stages)?;
        graph.means(trunk);
        Ok(graph)
    }

    fn trunk(&self, side: usize, channels: usize, stages: usize) -> Result<(Graph, Node)> {
        if !(1..=STAGES).contains(&stages) {
            return Err(Error::Stages { stages, backbone: self.name, most: STAGES });
        }
        if side < self.least_side() {
            return Err(Error::TooSmall { backbone: self.name, side, least: self.least_side() });
        }
        let mut graph = Graph::new(side, channels, self.colours);
        let trunk = self.family.trunk(&mut graph, stages);
        Ok((graph, trunk))
    }
}

/// What a saved model needs, beside the shape of its pictures and outputs, to build its network again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Architecture {
    pub backbone: String,
    /// Where the backbone is cut and given a positional head; `None` keeps it whole, with a new last layer.
    pub stages: Option<usize>,
}

impl Architecture {
    pub fn graph(&self, side: usize, channels: usize, outputs: usize) -> Result<Graph> {
        let backbone = Backbone::named(&self.backbone)?;
        let (mut graph, trunk) = backbone.trunk(side, channels, self.stages.unwrap_or(STAGES))?;
        let summit = self.stages.is_none().then(|| backbone.family.summit(&mut graph, trunk));
        graph.start_head();
        let features = summit.unwrap_or_else(|| head::positional(&mut graph, trunk));
        graph.dense(features, "head.out", outputs);
        Ok(graph)
    }
}
