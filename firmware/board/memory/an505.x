/* mps2-an505, at its secure addresses. The rest of its RAM is for models and arenas. */
MEMORY {
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RAM   : ORIGIN = 0x38000000, LENGTH = 256K
}
