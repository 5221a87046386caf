use std::vec::Vec;

use super::*;
use crate::compile::graph::testing::GraphBuilder;
use crate::compile::ids::{BufferId, MemoryId, NodeId, ValueId};
use crate::compile::layout::{Buffer, Purpose};
use crate::compile::schedule::{Output, Tick};

/// Two convolutions of 4 rows of 16 bytes, the second with 10 bytes of weights and 8 derived.
fn plan() -> Plan<'static> {
    let mut builder = GraphBuilder::default();
    let x = builder.input(4, 16);
    let inner = builder.conv(x, 1, 16, 20);
    let y = builder.conv(inner, 1, 16, 10);
    builder.detail(Details { derived: [8; 2], ..Details::NONE });
    let mut plan = Plan::of(builder.finish_with_data(&[y]));
    for (value, offset) in [0, 100, 200].into_iter().enumerate() {
        let buffer = add(&mut plan, 0, Purpose::Value, offset);
        plan.layout.set_home(ValueId::new(value), buffer);
    }
    plan
}

fn add(plan: &mut Plan<'_>, owner: usize, purpose: Purpose, offset: u32) -> BufferId {
    let (owner, memory) = (NodeId::new(owner), Some(MemoryId::new(0)));
    BufferId::new(plan.layout.buffers.push(Buffer { offset, owner, purpose, memory }))
}

/// The role, the offset and the length of each of the second step's operands.
fn second_step(plan: &Plan<'_>) -> Vec<(Role, u32, u32)> {
    let mut operands = Vec::new();
    each_operand(plan, &mut |operand| operands.push(operand));
    let mut steps = [bytemuck::Zeroable::zeroed(); 2];
    write_steps(
        plan.graph.nodes,
        plan.graph.details,
        plan.schedule.tasks,
        &operands,
        bytemuck::cast_slice_mut::<Step, _>(&mut steps),
    );
    assert_eq!(Counts::of(plan).operands, operands.len());
    operands[steps[1].operands()].iter().map(|it| (it.role, it.offset, it.bytes)).collect()
}

#[test]
fn staged_copies_take_the_places_of_their_sources_which_follow() {
    let plan = &mut plan();
    let tensors = [(Role::OUTPUT, 200, 64), (Role::INPUT, 100, 64)];
    assert_eq!(
        second_step(plan),
        [tensors, [(Role::INPUT, 20, 10), (Role::DERIVED, 0, 8)]].concat()
    );
    add(plan, 1, Purpose::Stage, 300);
    let copies = [(Role::INPUT, 300, 10), (Role::DERIVED, 316, 8)];
    assert_eq!(
        second_step(plan),
        [tensors, copies, [(Role::STAGE, 20, 10), (Role::STAGE, 0, 8)]].concat()
    );
}

#[test]
fn values_are_moved_into_a_joint_buffer_and_out_of_it() {
    let plan = &mut plan();
    let output = Output::Over { input: ValueId::new(1), lead: 32 };
    plan.schedule.tasks[1] = Task { output, tick: Tick(16), pitch: 1 << 18, ..Task::WHOLE };
    add(plan, 1, Purpose::Joint, 400);
    let operands = second_step(plan);
    assert_eq!(operands[..2], [(Role::OUTPUT, 400, 64), (Role::INPUT, 432, 64)]);
    assert_eq!(operands[4..], [(Role::MOVE_IN, 100, 64), (Role::MOVE_OUT, 200, 64)]);
}

#[test]
fn the_tables_are_as_long_as_their_records() {
    let plan = &plan();
    let tensors = 2 * size_of::<Port>() + 2 * size_of::<Window>() + 7 * size_of::<Operand>();
    assert_eq!(table_bytes(plan, &Counts::of(plan)), [0, 0, 80, padded(tensors as u64), 0, 16]);
}
