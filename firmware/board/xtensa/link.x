/* The simulator has one RAM. The stack ends at 16 MiB, and the rest is for models and arenas. */
ENTRY(_start)
SECTIONS {
  .model 0x400 : { KEEP(*(.model)) }
  . = 0x1000;
  .vectors : { KEEP(*(.vectors)) }
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .data : { *(.data .data.*) }
  .bss : { *(.bss .bss.*) }
}
