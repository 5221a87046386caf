//! Operators of the user's own.

use core::{fmt, ops::Range};

use arenite_model::{Operator, Subgraph, Tensor};

use crate::kernel::Inputs;
use crate::program::padded;

/// An operator that a model names with a custom code.
///
/// One value serves every use of that name, so what differs between uses belongs in the state.
///
/// ```
/// use arenite_interpreter::{CustomCall, CustomNeeds, CustomOperator, Signature};
///
/// /// Answers with the input of the inference before.
/// struct Delay;
///
/// impl CustomOperator for Delay {
///     fn name(&self) -> &str {
///         "Delay"
///     }
///     fn prepare(&self, signature: &Signature<'_>) -> Result<CustomNeeds, &'static str> {
///         match (signature.input(0), signature.output(0)) {
///             (Some(x), Some(y)) if x.byte_count() == y.byte_count() => {
///                 Ok(CustomNeeds::new().with_state(x.byte_count()))
///             }
///             _ => Err("it takes an input and an output of one size"),
///         }
///     }
///     fn run(&self, mut call: CustomCall<'_>) -> Result<(), &'static str> {
///         let (state, input) = (call.take_state(), call.input(0));
///         call.output(0).copy_from_slice(state);
///         state.copy_from_slice(input);
///         Ok(())
///     }
/// }
/// ```
pub trait CustomOperator: Sync {
    /// The custom code that it serves.
    fn name(&self) -> &str;

    /// Checks one use, and says what memory it needs. It may be called many times, also on a host
    /// for another target, and must always answer alike.
    ///
    /// # Errors
    /// Why it cannot run with these tensors or options.
    fn prepare(&self, signature: &Signature<'_>) -> Result<CustomNeeds, &'static str>;

    /// Sets up the state, which is all zeros, at load and at every `reset`.
    fn reset(&self, signature: &Signature<'_>, state: &mut [u8]) {
        let _ = (signature, state);
    }

    /// Writes every output.
    ///
    /// # Errors
    /// Why it failed, which ends the inference.
    fn run(&self, call: CustomCall<'_>) -> Result<(), &'static str>;
}

pub(crate) fn find<'a>(
    operators: &[&'a dyn CustomOperator],
    signature: &Signature<'_>,
) -> Option<&'a dyn CustomOperator> {
    operators.iter().copied().find(|operator| signature.operator.custom_code() == operator.name())
}

/// The memory that one use of a [`CustomOperator`] needs. Both parts start on 16-byte boundaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CustomNeeds {
    pub(crate) state: usize,
    pub(crate) scratch: usize,
}

impl CustomNeeds {
    /// None.
    pub const fn new() -> Self {
        Self { state: 0, scratch: 0 }
    }

    /// Bytes that last from one inference to the next.
    #[must_use]
    pub const fn with_state(self, bytes: usize) -> Self {
        Self { state: bytes, ..self }
    }

    /// Bytes that hold junk at the start of every run.
    #[must_use]
    pub const fn with_scratch(self, bytes: usize) -> Self {
        Self { scratch: bytes, ..self }
    }
}

/// The tensors and options of one use of a [`CustomOperator`].
#[derive(Clone, Copy, Debug)]
pub struct Signature<'a> {
    subgraph: Subgraph<'a>,
    operator: Operator<'a>,
}

impl<'a> Signature<'a> {
    pub(crate) fn new(subgraph: Subgraph<'a>, operator: Operator<'a>) -> Self {
        Self { subgraph, operator }
    }

    /// The number of inputs, absent ones included.
    pub fn input_count(&self) -> usize {
        self.operator.inputs().len()
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        self.operator.outputs().len()
    }

    /// An input, unless it is absent.
    pub fn input(&self, position: usize) -> Option<Tensor<'a>> {
        self.subgraph.tensor(self.operator.inputs().get(position)? as usize)
    }

    /// An output.
    pub fn output(&self, position: usize) -> Option<Tensor<'a>> {
        self.subgraph.tensor(self.operator.outputs().get(position)? as usize)
    }

    /// The options as the file stores them, usually a FlexBuffer.
    pub fn options(&self) -> &'a [u8] {
        self.operator.custom_options().bytes()
    }

    /// Where each output lies in the one buffer that holds them all.
    pub(crate) fn output_offsets(&self) -> impl Iterator<Item = Range<u64>> + use<'a> {
        let this = *self;
        (0..self.output_count()).scan(0u64, move |end, position| {
            let start = padded(*end);
            *end = start + this.output(position)?.byte_count() as u64;
            Some(start..*end)
        })
    }
}

/// The buffers of one run of a [`CustomOperator`]. Values are little-endian, and may lie at any
/// address: `arenite_kernels::Unaligned` reads them.
pub struct CustomCall<'a> {
    pub(crate) signature: Signature<'a>,
    pub(crate) inputs: Inputs<'a>,
    pub(crate) outputs: &'a mut [u8],
    pub(crate) state: &'a mut [u8],
    pub(crate) scratch: &'a mut [u8],
}

impl<'a> CustomCall<'a> {
    /// The tensors' descriptions, and the options.
    pub fn signature(&self) -> Signature<'a> {
        self.signature
    }

    /// An input's bytes, or none if there is no such input.
    pub fn input(&self, position: usize) -> &'a [u8] {
        self.signature
            .input(position)
            .and_then(|_| self.inputs.whole(position).ok())
            .unwrap_or_default()
    }

    /// An output's bytes, or none if there is no such output.
    pub fn output(&mut self, position: usize) -> &mut [u8] {
        let range = self.signature.output_offsets().nth(position).unwrap_or_default();
        self.outputs.get_mut(range.start as usize..range.end as usize).unwrap_or_default()
    }

    /// The state. A second call gives no bytes.
    pub fn take_state(&mut self) -> &'a mut [u8] {
        core::mem::take(&mut self.state)
    }

    /// The scratch. A second call gives no bytes.
    pub fn take_scratch(&mut self) -> &'a mut [u8] {
        core::mem::take(&mut self.scratch)
    }
}

impl fmt::Debug for CustomCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CustomCall").field("signature", &self.signature).finish_non_exhaustive()
    }
}
