// The interface of TensorFlow Lite Micro (TFLM), on top of arenite. Include this in place of TFLM's
// headers. It needs C++11, and no C++ library.
//
// Define ARENITE_PREPARED_ONLY if every model is prepared, and no compiler is linked. Define
// TF_LITE_STRIP_ERROR_STRINGS, and no message is.
#ifndef ARENITE_TFLM_HPP
#define ARENITE_TFLM_HPP

#include "tflm/allocator.hpp"
#include "tflm/interpreter.hpp"
#include "tflm/log.hpp"
#include "tflm/profiler.hpp"
#include "tflm/resolver.hpp"
#include "tflm/types.hpp"

#endif
