// mpils-model: the worker that holds LibTorch. Its one argument is the file of weights.
#include <optional>

#include "analysis/worker/serve.h"
#include "inference/decoding/decoder.h"

using namespace mpils::inference;

namespace {

struct Model {
  explicit Model(const char* path) : weights(loadWeights(path)), network(weights), decoder(network) {}

  Weights weights;
  Network network;
  Decoder decoder;
};

}  // namespace

int main(int argc, char** argv) {
  std::optional<Model> model;
  return mpils::worker::serve<std::vector<Request>>([&](const std::vector<Request>& requests) {
    useThreads(1);
    if (!model) model.emplace(argc > 1 ? argv[1] : "");
    std::vector<Reply> replies;
    replies.reserve(requests.size());
    for (const Request& request : requests) replies.push_back(model->decoder.answer(request));
    return replies;
  });
}
