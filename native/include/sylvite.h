// Sylvite's C++ API: build or read a graph, rewrite it, evaluate it, compile it and load the result.
#pragma once

#include "engine/eval/evaluate.h"
#include "engine/ir/text.h"
#include "engine/ir/verify.h"
#include "engine/onnx/import.h"
#include "engine/ops/control.h"
#include "engine/ops/fold.h"
#include "engine/ops/indexing.h"
#include "engine/ops/linear.h"
#include "engine/ops/math.h"
#include "engine/ops/recurrent.h"
#include "engine/ops/shape.h"
#include "engine/ops/window.h"
#include "engine/passes/passes.h"
#include "native/compile/build.h"
#include "native/compile/read.h"
#include "native/load/model.h"
