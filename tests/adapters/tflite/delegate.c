// An external delegate for the tests. It takes a model's first ADD, of two f32 tensors of one shape.
// Its options: Bias is added to the sum; Drift is added to the bias by every run; Most is the largest sum that it
// takes, in bytes. The types are the parts of tflite/core/c/common.h that it uses.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int size;
  int data[1];
} Integers;

typedef struct {
  int type;
  float* data;
  Integers* dims;
  float scale;
  int32_t zero_point;
  int allocation_type;
  size_t bytes;
  void* rest[8];
} Tensor;

typedef struct {
  Integers* inputs;
  Integers* outputs;
  void* unused[2];
  void* user_data;
} Node;

typedef struct Context Context;

typedef struct {
  void* (*init)(Context*, const char*, size_t);
  void* free;
  void* prepare;
  int (*invoke)(Context*, Node*);
  void* profiling_string;
  int32_t builtin_code;
  const char* custom_name;
  int version;
  void* rest[3];
} Registration;

typedef struct Delegate {
  void* data;
  int (*prepare)(Context*, struct Delegate*);
  void* buffer_calls[3];
  int64_t flags;
  void* opaque_builder;
  // The rest is this delegate's own.
  float bias;
  float drift;
  size_t most_bytes;
} Delegate;

struct Context {
  size_t tensor_count;
  int (*get_plan)(Context*, Integers**);
  Tensor* tensors;
  void* unused[4];
  int (*get_node)(Context*, int, Node**, Registration**);
  int (*replace_nodes)(Context*, Registration, const Integers*, Delegate*);
};

static int item(const Integers* list, int index) { return ((const int*)list)[1 + index]; }

// The parameters begin with the delegate.
static void* start(Context* context, const char* parameters, size_t size) {
  (void)context;
  (void)size;
  return *(Delegate* const*)parameters;
}

static int add(Context* context, Node* node) {
  Delegate* delegate = node->user_data;
  const float* left = context->tensors[item(node->inputs, 0)].data;
  const float* right = context->tensors[item(node->inputs, node->inputs->size - 1)].data;
  Tensor* sum = &context->tensors[item(node->outputs, 0)];
  for (size_t i = 0; i < sum->bytes / sizeof(float); ++i) sum->data[i] = left[i] + right[i] + delegate->bias;
  delegate->bias += delegate->drift;
  return 0;
}

static int take_first_add(Context* context, Delegate* delegate) {
  Integers* plan = NULL;
  if (context->get_plan(context, &plan) != 0) return 1;
  for (int i = 0; i < plan->size; ++i) {
    Node* node = NULL;
    Registration* kind = NULL;
    if (context->get_node(context, item(plan, i), &node, &kind) != 0) return 1;
    if (kind->builtin_code != 0 || context->tensors[item(node->outputs, 0)].bytes > delegate->most_bytes) continue;
    const Registration kernel = {.init = start, .invoke = add, .custom_name = "TestAdd", .version = 1};
    const Integers taken = {1, {item(plan, i)}};
    return context->replace_nodes(context, kernel, &taken, delegate);
  }
  return 0;
}

Delegate* tflite_plugin_create_delegate(char** keys, char** values, size_t count, void (*report)(const char*)) {
  Delegate settings = {.prepare = take_first_add, .most_bytes = SIZE_MAX};
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(keys[i], "Bias") == 0) {
      settings.bias = strtof(values[i], NULL);
    } else if (strcmp(keys[i], "Drift") == 0) {
      settings.drift = strtof(values[i], NULL);
    } else if (strcmp(keys[i], "Most") == 0) {
      settings.most_bytes = strtoul(values[i], NULL, 10);
    } else {
      report("no such option");
      return NULL;
    }
  }
  Delegate* delegate = malloc(sizeof settings);
  if (delegate != NULL) *delegate = settings;
  return delegate;
}

void tflite_plugin_destroy_delegate(Delegate* delegate) { free(delegate); }
