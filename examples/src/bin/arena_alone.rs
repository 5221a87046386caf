//! The arena crate without a model: a filter keeps its taps, and borrows room to design them.

use std::alloc::Layout;

use arenite_arena::{ArenaExt, Buffer, Category, OutOfMemory, Recording, Request, Single};

const TAPS: usize = 15;

fn main() -> Result<(), OutOfMemory> {
    let mut buffer = Buffer::<256>::new();
    let mut arena = Recording::new(Single::new(&mut buffer));

    let room = Request::temporary(Layout::new::<[f32; TAPS]>()).with_category(Category::Planning);
    let taps = arena.scoped(room, |temporary, arena| {
        let triangle = temporary.slice(Category::Other, TAPS, |i| (i + 1).min(TAPS - i) as f32)?;
        let gain = 32768.0 / triangle.iter().sum::<f32>();
        arena.slice(Category::PersistentBuffers, TAPS, |i| (triangle[i] * gain) as i16)
    })??;
    println!("{arena}");

    assert_eq!(taps.iter().map(|&tap| i32::from(tap)).sum::<i32>(), 32768);
    assert_eq!((arena.total().live(), arena.total().peak()), (30, 90));

    let refusal = arena.slice(Category::Variables, 200, |_| 0i16).unwrap_err();
    println!("{refusal}");
    assert_eq!(refusal.missing(), 174);
    Ok(())
}
