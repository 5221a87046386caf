/* mps3-an547. The rest of its RAM is for models and arenas. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}
