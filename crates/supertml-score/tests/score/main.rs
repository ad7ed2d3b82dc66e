mod ams;
mod calibration;
mod decision;
mod metrics;
mod splits;
