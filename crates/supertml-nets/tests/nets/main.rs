mod case;
mod pytorch;
mod registry;
mod weights;
