//! How many pods the devices of each node can serve, where pods ask for them by claim.
//!
//! A cluster has tens of thousands of devices and few sorts of claim. So the answer for a claim is worked out once for
//! all nodes, and kept until a ResourceSlice changes. What cannot be evaluated sets no bound.

mod expression;
mod inventory;
mod needs;
mod packing;
mod selector;
mod shortage;
mod supply;

pub use inventory::supply_for;
pub use needs::DeviceNeeds;
#[cfg(fuzzing)]
pub use selector::{Evaluator, Selector};
pub use shortage::shortage;
pub use supply::Supply;
