use crate::limits;

/// One memory, as far as a model may use it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Room {
    /// A multiple of 16, and at most [`limits::MEMORY_BYTES`].
    pub free: u32,
    pub price: u32,
    pub takes_temporaries: bool,
    pub takes_persistent: bool,
}

impl Room {
    pub(crate) fn unlimited(price: u32) -> Self {
        let free = limits::MEMORY_BYTES as u32;
        Self { free, price, takes_temporaries: true, takes_persistent: true }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rooms {
    rooms: [Room; limits::MEMORIES],
    /// Their numbers, the cheapest first.
    by_price: [u8; limits::MEMORIES],
    count: u8,
}

impl Rooms {
    pub(crate) fn push(&mut self, room: Room) {
        let mut rank = self.len();
        self.rooms[rank] = room;
        while rank > 0 && self.get(self.by_price[rank - 1].into()).price > room.price {
            self.by_price[rank] = self.by_price[rank - 1];
            rank -= 1;
        }
        self.by_price[rank] = self.count;
        self.count += 1;
    }

    pub(crate) fn len(&self) -> usize {
        self.count.into()
    }

    pub(crate) fn get(&self, memory: usize) -> &Room {
        &self.rooms[memory]
    }

    pub(crate) fn price(&self, memory: usize) -> u64 {
        self.rooms[memory].price.into()
    }

    pub(crate) fn cheapest_first(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.by_price[..self.len()].iter().map(|&memory| usize::from(memory))
    }

    /// The memories that can hold activations, the cheapest first.
    pub(crate) fn for_activations(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.cheapest_first().filter(|&memory| self.rooms[memory].takes_temporaries)
    }

    /// The memories that can hold persistent data, the dearest first.
    pub(crate) fn homes(&self) -> impl Iterator<Item = usize> {
        self.cheapest_first().rev().filter(|&memory| self.rooms[memory].takes_persistent)
    }
}
