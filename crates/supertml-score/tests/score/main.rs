mod ams;
mod calibration;
mod curves;
mod decision;
mod metrics;
mod splits;
