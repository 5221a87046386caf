// Ends a test function if a condition does not hold.
#include <stdio.h>

#define CHECK(condition)                           \
  if (!(condition)) {                              \
    printf("line %d: %s\n", __LINE__, #condition); \
    return 1;                                      \
  }
#define OK(call) CHECK((call) == ARENITE_OK)
