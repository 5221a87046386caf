idf_component_register(SRCS camera.c detect.c main.c
  PRIV_INCLUDE_DIRS "${CMAKE_BINARY_DIR}/prepared" PRIV_REQUIRES esp_psram)
