//! What must not compile.
//!
//! Each promise is two doctests that differ only in the marked part, so the one that fails can
//! fail for no other reason.

macro_rules! promise {
    ($name:ident, $error:literal, { $($before:tt)* } keeps { $($good:tt)* } breaks { $($bad:tt)* }) => {
        #[doc = promise!(@test "", $($before)* $($good)*)]
        #[doc = promise!(@test concat!("compile_fail,", $error), $($before)* $($bad)*)]
        mod $name {}
    };
    (@test $attributes:expr, $($code:tt)*) => {
        concat!(
            "```", $attributes, "\n",
            "use arenite_arena::*;\n",
            "let room = Request::temporary(core::alloc::Layout::new::<[u8; 32]>());\n",
            "let mut buffer = Buffer::<256>::new();\n",
            stringify!($($code)*),
            "\n```",
        )
    };
}

promise!(a_temporary_is_not_returned_from_its_scope, "", {
    let mut arena = Single::new(&mut buffer);
} keeps {
    let _ = arena.scoped(room, |temporary, arena| arena.slice(Category::Other, 1, |_| 0u8));
} breaks {
    let _ = arena.scoped(room, |temporary, arena| temporary.slice(Category::Other, 1, |_| 0u8));
});

promise!(a_temporary_is_not_stored_outside_its_scope, "E0521", {
    let (mut arena, mut kept) = (Single::new(&mut buffer), None);
} keeps {
    arena.scoped(room, |temporary, arena| kept = Some(arena.bytes(room).unwrap().leak())).unwrap();
} breaks {
    arena.scoped(room, |temporary, _| kept = Some(temporary.bytes(room).unwrap().leak())).unwrap();
});

promise!(a_temporary_is_not_released_to_the_outer_arena, "E0521", {
    let mut arena = Single::new(&mut buffer);
} keeps {
    arena.scoped(room, |inner, outer| {
        let block = inner.allocate(room).unwrap();
        inner.release(block).unwrap();
    }).unwrap();
} breaks {
    arena.scoped(room, |inner, outer| {
        let block = inner.allocate(room).unwrap();
        outer.release(block).unwrap();
    }).unwrap();
});

promise!(a_scope_is_not_swapped_out, "E0521", {
    let (mut arena, mut spare) = (Single::new(&mut buffer), Buffer::<8>::new());
    let mut other = Single::new(&mut spare);
} keeps {
    arena.scoped(room, |temporary, arena| core::mem::swap(arena, &mut other)).unwrap();
} breaks {
    arena.scoped(room, |temporary, arena| core::mem::swap(temporary, &mut other)).unwrap();
});

promise!(a_block_is_not_used_after_release, "E0382", {
    let mut arena = Single::new(&mut buffer);
    let mut block = arena.allocate(room).unwrap();
} keeps {
    block.bytes(); arena.release(block).unwrap();
} breaks {
    arena.release(block).unwrap(); block.bytes();
});

promise!(a_block_is_not_released_twice, "E0382", {
    let mut arena = Single::new(&mut buffer);
    let block = arena.allocate(room).unwrap();
} keeps {
    arena.release(block).unwrap();
} breaks {
    arena.release(block).unwrap(); arena.release(block).unwrap();
});

promise!(a_block_is_not_cloned, "E0599", {
    let block = Single::new(&mut buffer).allocate(room).unwrap();
} keeps {
    let _ = room.clone();
} breaks {
    let _ = block.clone();
});

promise!(a_reference_does_not_outlive_a_release, "E0505", {
    let mut arena = Single::new(&mut buffer);
    let values = arena.bytes(room).unwrap();
    let first = &values[0];
} keeps {
    assert_eq!(*first, 0); arena.release(values.into_block()).unwrap();
} breaks {
    arena.release(values.into_block()).unwrap(); assert_eq!(*first, 0);
});

promise!(a_block_does_not_outlive_its_buffer, "E0505", {
    let mut block = Single::new(&mut buffer).allocate(room).unwrap();
} keeps {
    block.bytes(); drop(buffer);
} breaks {
    drop(buffer); block.bytes();
});

promise!(a_buffer_has_one_arena_at_a_time, "E0499", {
    let mut block = Single::new(&mut buffer).allocate(room).unwrap();
} keeps {
    block.bytes(); Single::new(&mut buffer);
} breaks {
    Single::new(&mut buffer); block.bytes();
});

promise!(a_block_is_not_used_under_a_nested_arena, "E0499", {
    let mut block = Single::new(&mut buffer).allocate(room).unwrap();
    let nested = Single::new(block.bytes());
} keeps {
    nested.info(); block.bytes();
} breaks {
    block.bytes(); nested.info();
});

promise!(a_wrapper_does_not_lengthen_a_lifetime, "E0505", {
    let mut spare = Buffer::<64>::new();
    let tiers = Tiered::new([Single::new(&mut buffer), Single::new(&mut spare)]);
    let mut arena = Recording::new(Split::new(Single::new(Block::empty(room.layout())), tiers));
    let mut block = arena.allocate(room).unwrap();
} keeps {
    block.bytes(); drop(spare);
} breaks {
    drop(spare); block.bytes();
});

promise!(only_a_static_block_goes_to_another_thread, "E0597", {
    let forever = Box::leak(Box::new(Buffer::<64>::new()));
    let send = |block: Block<'static>| std::thread::spawn(move || drop(block)).join().unwrap();
} keeps {
    send(Single::new(forever).allocate(room).unwrap());
} breaks {
    send(Single::new(&mut buffer).allocate(room).unwrap());
});

promise!(initialised_bytes_are_only_lent, "E0597", {
    let mut frame = [0u8; 64];
} keeps {
    lend(&mut frame[..], |bytes| Single::new(bytes).info());
} breaks {
    Single::new(&mut frame[..]).info();
});

promise!(a_scope_is_not_reset_under_its_values, "E0499", {
    let mut arena = Single::new(&mut buffer);
    let first = arena.scope().slice(Category::Other, 1, |_| 0u8).unwrap();
} keeps {
    assert_eq!(first[0], 0);
    arena.scope();
} breaks {
    arena.scope();
    assert_eq!(first[0], 0);
});

promise!(lent_bytes_do_not_escape, "", {
    let mut frame = [0u8; 64];
} keeps {
    let _ = lend(&mut frame, |bytes| Single::new(bytes).allocate(room).is_ok());
} breaks {
    let _ = lend(&mut frame, |bytes| Single::new(bytes).allocate(room));
});

promise!(a_slice_does_not_outlive_what_its_values_borrow, "E0505", {
    let text = String::from("x");
    let values = Single::new(&mut buffer).slice(Category::Other, 1, |_| text.as_str()).unwrap();
} keeps {
    assert_eq!(values[0], "x"); drop(text);
} breaks {
    drop(text); assert_eq!(values[0], "x");
});

promise!(a_slice_is_sent_only_if_its_values_can_be, "E0277", {
    let mut arena = Single::new(&mut buffer);
    fn send(_: impl Send) {}
} keeps {
    send(arena.slice(Category::Other, 1, |_| 0usize));
} breaks {
    send(arena.slice(Category::Other, 1, |_| core::ptr::null::<u8>()));
});

promise!(a_value_with_a_destructor_is_refused, "E0080", {
    let mut arena = Single::new(&mut buffer);
} keeps {
    let _ = arena.slice(Category::Other, 1, |_| "");
} breaks {
    let _ = arena.slice(Category::Other, 1, |_| String::new());
});
