/* mps2-an385 and mps2-an386. The rest of their RAM is for models and arenas. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}
