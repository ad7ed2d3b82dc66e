//! The registry of backbones. A new variant is a row here; a new family is also a builder beside this file.

mod resnet;

use serde::{Deserialize, Serialize};

use self::resnet::ResNet;
use crate::graph::{Colours, Graph, Node};
use crate::{Error, Result, head};

#[derive(Debug)]
enum Family {
    ResNet(ResNet),
}

#[derive(Debug)]
pub struct Backbone {
    /// timm's name, with the tag of its weights after the dot. A name without a tag has no pretrained weights.
    pub name: &'static str,
    /// The side of the pictures that it was pretrained on.
    pub side: usize,
    colours: Colours,
    family: Family,
}

const IMAGENET: Colours = Colours { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };

const fn resnet(name: &'static str, shape: ResNet) -> Backbone {
    Backbone { name, side: 224, colours: IMAGENET, family: Family::ResNet(shape) }
}

/// The first row is the default. A name given without a tag means the first row that has that name.
pub const BACKBONES: &[Backbone] = &[
    resnet("resnet18.tv_in1k", ResNet::standard([2, 2, 2, 2], false)),
    resnet("resnet18.a1_in1k", ResNet::standard([2, 2, 2, 2], false)),
    resnet("resnet34.a1_in1k", ResNet::standard([3, 4, 6, 3], false)),
    resnet("resnet34.tv_in1k", ResNet::standard([3, 4, 6, 3], false)),
    resnet("resnet50.a1_in1k", ResNet::standard([3, 4, 6, 3], true)),
    resnet("resnet50.tv_in1k", ResNet::standard([3, 4, 6, 3], true)),
    // Small enough for tests and trial runs.
    resnet("resnet_micro", ResNet { blocks: [1; 4], widths: [16; 4], bottleneck: false }),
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

    pub fn pretrained(&self) -> bool {
        self.name.contains('.')
    }

    pub fn stages(&self) -> usize {
        match &self.family {
            Family::ResNet(resnet) => resnet.blocks.len(),
        }
    }

    /// The first stages, ending in the mean of each channel: a frozen reader of pictures.
    pub fn features(&self, side: usize, channels: usize, stages: usize) -> Result<Graph> {
        let (mut graph, trunk) = self.trunk(side, channels, stages)?;
        head::features(&mut graph, trunk);
        Ok(graph)
    }

    fn trunk(&self, side: usize, channels: usize, stages: usize) -> Result<(Graph, Node)> {
        if !(1..=self.stages()).contains(&stages) {
            return Err(Error::Stages { stages, backbone: self.name, most: self.stages() });
        }
        let mut graph = Graph::new(side, channels, self.colours);
        let trunk = match &self.family {
            Family::ResNet(resnet) => resnet.build(&mut graph, stages),
        };
        graph.start_head();
        Ok((graph, trunk))
    }
}

/// What a saved model needs, beside the shape of its pictures and outputs, to build its network again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Architecture {
    pub backbone: String,
    /// Where the backbone is cut and given a positional head; `None` keeps it whole, with the paper's head.
    pub stages: Option<usize>,
}

impl Architecture {
    pub fn graph(&self, side: usize, channels: usize, outputs: usize) -> Result<Graph> {
        let backbone = Backbone::named(&self.backbone)?;
        let (mut graph, trunk) = backbone.trunk(side, channels, self.stages.unwrap_or(backbone.stages()))?;
        let head = if self.stages.is_some() { head::positional } else { head::pooled };
        head(&mut graph, trunk, outputs);
        Ok(graph)
    }
}
