/* Arm's MPS2 AN386, cut down to a small chip with external RAM. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM   : ORIGIN = 0x20000000, LENGTH = 16K
  PSRAM : ORIGIN = 0x21000000, LENGTH = 8M
}

/* NOLOAD: start-up neither copies nor clears it, so its controller can be set up in `main`. */
SECTIONS {
  .psram (NOLOAD) : ALIGN(16) { *(.psram .psram.*) } > PSRAM
} INSERT AFTER .got;
