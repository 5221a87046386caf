use core::fmt;

macro_rules! tensor_types {
    ($($variant:ident = $code:literal, $name:literal, $bits:literal;)*) => {
        /// The type of a tensor's elements.
        ///
        /// ```
        /// use arenite_model::TensorType;
        ///
        /// assert_eq!(TensorType::Int8.to_string(), "int8");
        /// assert_eq!(TensorType::Int4.bits(), 4);
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum TensorType {$(
            #[doc = concat!("`", $name, "`")]
            $variant = $code,
        )*}

        impl TensorType {
            /// The type with this number in the schema.
            pub const fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// Its name in lower case, as numpy spells it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The bits of one element, or 0 for a type that has no fixed size.
            pub const fn bits(self) -> usize {
                let bits: u8 = match self {
                    $(Self::$variant => $bits,)*
                };
                bits as usize
            }
        }
    };
}

tensor_types! {
    Float32 = 0, "float32", 32;
    Float16 = 1, "float16", 16;
    Int32 = 2, "int32", 32;
    Uint8 = 3, "uint8", 8;
    Int64 = 4, "int64", 64;
    String = 5, "string", 0;
    Bool = 6, "bool", 8;
    Int16 = 7, "int16", 16;
    Complex64 = 8, "complex64", 64;
    Int8 = 9, "int8", 8;
    Float64 = 10, "float64", 64;
    Complex128 = 11, "complex128", 128;
    Uint64 = 12, "uint64", 64;
    Resource = 13, "resource", 0;
    Variant = 14, "variant", 0;
    Uint32 = 15, "uint32", 32;
    Uint16 = 16, "uint16", 16;
    Int4 = 17, "int4", 4;
    Bfloat16 = 18, "bfloat16", 16;
    Int2 = 19, "int2", 2;
    Uint4 = 20, "uint4", 4;
    Float8E4m3fn = 21, "float8_e4m3fn", 8;
    Float8E5m2 = 22, "float8_e5m2", 8;
}

impl TensorType {
    /// Its number in the schema.
    pub const fn code(self) -> u8 {
        self as u8
    }

    /// The bytes that `elements` fill, if that is within the limit.
    pub(crate) fn bytes_for(self, elements: u32) -> Option<u32> {
        let bits = self.bits() as u32;
        let bytes =
            (elements / 8).checked_mul(bits)?.checked_add((elements % 8 * bits).div_ceil(8))?;
        (bytes as usize <= crate::limits::TENSOR_BYTES).then_some(bytes)
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
