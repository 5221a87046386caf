#include <stdio.h>

#include "sketch.h"

int right;

int main() {
  setup();
  for (int turn = 0; turn < turns; turn++) loop();
  printf("%d of %d answers were right\n", right, turns);
  return right != turns;
}
