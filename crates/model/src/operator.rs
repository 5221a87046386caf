use crate::table::{Place, Table};
use crate::{Builtin, Scalar, Text, Vector, options_tag, slot};

/// One operator of a subgraph. The default has no inputs, outputs or options.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// use arenite_model::{Builtin, Model};
///
/// let first = Model::new(file)?.main().operator(0).unwrap();
/// assert_eq!((first.builtin(), first.inputs().len()), (Builtin::CONV_2D, 3));
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Operator<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) codes: Place,
}

impl<'a> Operator<'a> {
    /// Which operator it is.
    pub fn builtin(&self) -> Builtin {
        // Old files set only the 8-bit field; new ones cap it at 127.
        let code = self.code();
        Builtin::from_code(
            code.get::<i32>(slot::code::NEW).max(code.get::<i8>(slot::code::OLD).into()),
        )
    }

    /// The name of a [`Builtin::CUSTOM`] operator.
    pub fn custom_code(&self) -> Text<'a> {
        Text(self.code().list::<u8>(slot::code::CUSTOM).bytes())
    }

    /// Which of TFLM's signal operators it is, if it is a custom operator with such a name.
    pub fn signal_operator(&self) -> Option<Builtin> {
        Builtin::of_custom_code(self.custom_code().bytes())
            .filter(|_| self.builtin() == Builtin::CUSTOM)
    }

    /// The indices of its input tensors: in range, or -1 for an absent one.
    pub fn inputs(&self) -> Vector<'a, i32> {
        self.table.list(slot::operator::INPUTS)
    }

    /// The indices of its output tensors, all in range.
    pub fn outputs(&self) -> Vector<'a, i32> {
        self.table.list(slot::operator::OUTPUTS)
    }

    /// Its member of the schema's union `BuiltinOptions`. Those of another operator count as absent.
    pub fn options(&self) -> Options<'a> {
        let tag = self.table.get(slot::operator::OPTIONS_TYPE);
        let tag = if options_tag::suits(tag, self.builtin()) { tag } else { 0 };
        let table =
            self.table.table(slot::operator::OPTIONS).ok().filter(|_| tag != 0).unwrap_or_default();
        Options { table, tag }
    }

    /// The options of a custom operator, usually a FlexBuffer.
    pub fn custom_options(&self) -> Vector<'a, u8> {
        self.table
            .payload(slot::operator::CUSTOM_OPTIONS, slot::operator::LARGE_CUSTOM_OPTIONS)
            .unwrap_or_default()
    }

    fn code(&self) -> Table<'a> {
        let index = self.table.get::<u32>(slot::operator::CODE) as usize;
        let shown = self.table.tables_at(self.codes).at(index).unwrap_or_default();
        if shown.has(slot::code::TRUE_CODE) {
            shown.table(slot::code::TRUE_CODE).unwrap_or(shown)
        } else {
            shown
        }
    }
}

/// An operator's options. A field's slot is its position in the schema's table, from 0.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// let convolution = arenite_model::Model::new(file)?.main().operator(0).unwrap();
/// // The schema's `Conv2DOptions` start with the padding and the two strides.
/// let strides = [1, 2].map(|slot| convolution.options().get(slot, 0i32));
/// assert_eq!(strides, [2, 2]);
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    table: Table<'a>,
    tag: u8,
}

impl<'a> Options<'a> {
    /// The position of the table's type in its union, from 1; or 0 if there are no options.
    pub fn tag(&self) -> u8 {
        self.tag
    }

    /// A number or flag, or `default` if the file does not hold it.
    pub fn get<T: Scalar>(&self, slot: u8, default: T) -> T {
        self.table.scalar(slot, default).unwrap_or(default)
    }

    /// A list, which is empty if the file does not hold it.
    pub fn vector<T: Scalar>(&self, slot: u8) -> Vector<'a, T> {
        self.table.list(slot)
    }

    /// A string, which is empty if the file does not hold it.
    pub fn text(&self, slot: u8) -> Text<'a> {
        Text(self.vector::<u8>(slot).bytes())
    }
}
