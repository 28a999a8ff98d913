// mpils-model: the worker that holds LibTorch. Its one argument is the file of weights.
#include <optional>

#include "analysis/base/worker/serve.h"
#include "inference/decoding/decoder.h"

using namespace mpils::inference;

namespace {

struct Loaded {
  explicit Loaded(const char* path) : ensemble(loadModel(path)), decoder(ensemble) {}

  Ensemble ensemble;
  Decoder decoder;
};

}  // namespace

int main(int argc, char** argv) {
  std::optional<Loaded> model;
  return mpils::worker::serve<std::vector<Request>>([&](const std::vector<Request>& requests) {
    useThreads(1);
    if (!model) model.emplace(argc > 1 ? argv[1] : "");
    std::vector<Reply> replies;
    replies.reserve(requests.size());
    for (const Request& request : requests) replies.push_back(model->decoder.answer(request));
    return replies;
  });
}
