mod design;
mod folder;
mod golden;
mod marks;
mod numbers;
mod tables;
