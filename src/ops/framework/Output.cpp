#include "ops/framework/Output.h"

#include "ops/framework/Checks.h"
#include "ops/framework/Session.h"
#include "ops/framework/Tiles.h"

namespace tw::ops {

Output detail::reconciled(Output output) {
  if (!output.output_tensor)
    return output;
  const Tensor& tensor = *output.output_tensor;
  if (output.dtype && output.dtype != tensor.dtype())
    refuse("output_tensor", concat("of dtype ", info(*output.dtype).name, ", as 'dtype' asks"),
           info(tensor.dtype()).name);
  if (output.memory_config && !tensor.liesIn(*output.memory_config))
    refuse("output_tensor",
           concat("in ", reflection::textOf(*output.memory_config), ", as 'memory_config' asks"),
           "in " + reflection::textOf(tensor.memoryConfig()));
  output.dtype = tensor.dtype();
  output.memory_config = tensor.memoryConfig();
  return output;
}

void detail::requireOn(std::string_view argument, const Tensor& tensor, const DevicePtr& device) {
  if (!tensor.device())
    refuse(argument, "on a device", "on the host", "use ttnn.to_device");
  tensor.requireAllocated(concat("'", argument, "'"));
  if (!tensor.device()->isOpen())
    refuse(argument, "on an open device", "on one that has been closed",
           "open one with ttnn.open_device(), and make the tensors on it");
  if (tensor.device() != device)
    refuse(argument, "on the device of the other arguments", "on another device",
           "tensors on different devices cannot meet: move it with ttnn.to_device");
}

Tensor deliver(const Tensor& result, const Output& wanted) {
  const Output output = detail::reconciled(wanted);
  if (output.output_tensor) {
    requireShape("output_tensor", *output.output_tensor, result.shape());
    requireLayout("output_tensor", *output.output_tensor, result.layout());
    detail::requireTile("output_tensor", *output.output_tensor, result.tile());
    if (output.output_tensor->sharesStorageWith(result))
      return *output.output_tensor;
  }
  if (output.dtype && output.dtype != result.dtype()) {
    // Its result comes through here too, so one that ignored the type would never end.
    thread_local bool converting = false;
    if (std::exchange(converting, true))
      throw Error(ErrorKind::Value, concat("cannot convert ", info(result.dtype()).name, " to ",
                                           info(*output.dtype).name));
    const std::unique_ptr<bool, void (*)(bool*)> reset(&converting, [](bool* on) { *on = false; });
    return call("ttnn.typecast", {result}, output);
  }
  if (output.output_tensor || (output.memory_config && !result.liesIn(*output.memory_config)))
    return clone(result, output);
  return result;
}

} // namespace tw::ops
