use crate::raw::Region;
use crate::{Arena, Block, Cause, MemoryInfo, OutOfMemory, Placement, Request, Tier};

/// One buffer: persistent blocks grow from its start, temporary ones from its end.
///
/// Each end is released last in, first out. Every operation takes constant time, and the arena
/// keeps nothing of its own in the buffer.
///
/// ```
/// use arenite_arena::{ArenaExt, Buffer, Category, Single};
///
/// let mut buffer = Buffer::<256>::new();
/// let mut arena = Single::new(&mut buffer);
/// let table = arena.slice(Category::Other, 16, |i| i as u32)?;
/// assert_eq!((table[15], arena.info().free()), (15, Some(192)));
/// # Ok::<(), arenite_arena::OutOfMemory>(())
/// ```
#[derive(Debug)]
pub struct Single<'buf> {
    region: Region<'buf>,
    cost: Option<u32>,
}

impl<'buf> Single<'buf> {
    /// An arena over a [`Buffer`](crate::Buffer), uninitialised bytes, `&'static mut [u8]`, or a
    /// block of another arena. An array of bytes is taken as by [`from_bytes`](Self::from_bytes).
    pub fn new(memory: impl Into<Block<'buf>>) -> Self {
        Self { region: Region::new(memory.into()), cost: None }
    }

    /// An arena over any borrowed bytes. It holds models, and slices of primitive numbers.
    ///
    /// Other types could leave bytes behind that the owner must not read, and are refused: see
    /// [`Block::must_stay_initialized`].
    ///
    /// ```
    /// use arenite_arena::{ArenaExt, Category, Cause, Single};
    ///
    /// let mut frame = vec![0u8; 256];
    /// let mut arena = Single::from_bytes(&mut frame[..100]);
    /// assert_eq!(*arena.slice(Category::Other, 3, |i| i as f32)?, [0.0, 1.0, 2.0]);
    /// let padded = arena.slice(Category::Other, 3, |_| (0u8, 0u32));
    /// assert_eq!(padded.unwrap_err().cause(), Cause::NumbersOnly);
    /// # Ok::<(), arenite_arena::OutOfMemory>(())
    /// ```
    pub fn from_bytes(bytes: &'buf mut [u8]) -> Self {
        Self::new(Block::of_initialized(bytes))
    }

    /// An arena over the free bytes. Everything in it is released at once, as by a reset, when
    /// nothing borrows it any more: also what was dropped or leaked.
    ///
    /// ```
    /// use arenite_arena::{ArenaExt, Buffer, Category, Single};
    ///
    /// let mut buffer = Buffer::<256>::new();
    /// let mut arena = Single::new(&mut buffer);
    /// let weights = arena.slice(Category::Other, 16, |i| i as u32)?;
    /// for frame in 0..1000 {
    ///     let sums = arena.scope().slice(Category::Other, 16, |i| weights[i] * frame)?;
    ///     assert_eq!(sums[2], 2 * frame);
    /// }
    /// assert_eq!(arena.info().used(), 64);
    /// # Ok::<(), arenite_arena::OutOfMemory>(())
    /// ```
    pub fn scope(&mut self) -> Single<'_> {
        Single { region: Region::new(self.region.lend_middle()), cost: self.cost }
    }

    /// Sets what moving a byte of this memory costs, relative to other memories.
    #[must_use]
    pub fn with_cost(self, cost: u32) -> Self {
        Self { cost: Some(cost), ..self }
    }

    /// Describes its one memory.
    #[inline]
    pub fn info(&self) -> MemoryInfo {
        MemoryInfo::new(Some(self.region.capacity()))
            .with_usage(self.region.persistent(), self.region.temporary())
            .with_free_address(self.region.free_address())
            .with_cost(self.cost)
    }

    /// The block that it was made of, ready to go back to its own arena.
    ///
    /// # Errors
    /// Returns the arena while any of its bytes are in use.
    pub fn into_block(self) -> Result<Block<'buf>, Self> {
        self.region.into_block().map_err(|region| Self { region, cost: self.cost })
    }
}

impl<'buf> Arena<'buf> for Single<'buf> {
    #[inline]
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        if let Placement::Tier(tier) = request.placement()
            && tier != Tier::FASTEST
        {
            return Err(OutOfMemory::because(Cause::NoSuchMemory, request, tier));
        }
        self.region.take(request.span(), request.layout()).or_else(|missing| {
            core::hint::cold_path();
            match request.size() {
                0 => Ok(Block::empty(request.layout())),
                _ => Err(OutOfMemory::new(request, Tier::FASTEST, missing)),
            }
        })
    }

    #[inline]
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        self.region.give_back(block)
    }

    #[inline]
    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        (index == 0).then(|| self.info())
    }
}
