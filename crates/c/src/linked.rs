//! The backend and the operators that this build has.

include!(concat!(env!("OUT_DIR"), "/operators.rs"));

cfg_select! {
    feature = "cortex-m-mve" => { pub(crate) use arenite::kernels::CortexMMve as Kernels; }
    feature = "cortex-m-dsp" => { pub(crate) use arenite::kernels::CortexMDsp as Kernels; }
    feature = "esp32s3" => { pub(crate) use arenite::kernels::Esp32S3 as Kernels; }
    _ => { pub(crate) use arenite::kernels::Portable as Kernels; }
}
