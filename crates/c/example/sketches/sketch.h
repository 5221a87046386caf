// What a sketch defines. main.cc stands for the board that calls it.
void setup();
void loop();

// The number of turns that the sketch has, and of those that gave TensorFlow Lite Micro's answer.
extern const int turns;
extern int right;
