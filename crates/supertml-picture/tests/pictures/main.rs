mod design;
mod folder;
mod gauges;
mod golden;
mod marks;
mod numbers;
mod tables;
