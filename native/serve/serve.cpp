// Puts the server together from its options, and reloads the models that change.
#include "native/serve/serve.h"

#include <sched.h>

#include <algorithm>
#include <iostream>

#include "native/serve/routes.h"
#include "native/serve/source.h"

namespace sylvite::serve {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_period = 250ms;
// For a call that is past its deadline and cannot be cancelled, once the server has nothing else to do.
constexpr auto last_wait = 1s;

void say(const std::string& line) { std::cerr << line + "\n"; }

int count_processors() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::string trimmed(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  constexpr std::string_view blank = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blank), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blank) + 1));
}

/// Never from the command line, which other users can read. Empty if there is none.
std::string token_of(const Options& options) {
  const char* const variable = std::getenv("SYLVITE_TOKEN");
  if (options.token_file.empty() && variable == nullptr) return "";
  const std::string token = trimmed(options.token_file.empty() ? variable : read_file(options.token_file));
  if (token.empty() || std::ranges::any_of(token, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    fail("{} must hold the token: one word of ASCII",
         options.token_file.empty() ? "SYLVITE_TOKEN" : options.token_file.string());
  }
  return token;
}

std::vector<Feedback> feedbacks_of(const Options& options) {
  std::vector<Feedback> feedbacks;
  for (const std::string& setting : options.states) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) fail("cannot read {}; write it like --state stateN=state", quote(setting));
    feedbacks.push_back({trimmed(setting.substr(0, equals)), trimmed(setting.substr(equals + 1))});
  }
  return feedbacks;
}

std::vector<Source> sources_of(const Options& options, const command::Arguments& arguments) {
  std::vector<Source> sources;
  for (const std::string& argument : options.models) {
    const Source& source = sources.emplace_back(argument, options, arguments);
    if (std::ranges::count(sources, source.name(), &Source::name) > 1)
      fail("two models are called {}; rename one, like other={}", quote(source.name()), source.path().string());
  }
  const bool has_choices = !arguments.shapes.empty() || !arguments.dims.empty() || !arguments.consts.empty();
  if (has_choices && std::ranges::all_of(sources, &Source::is_folder))
    fail("the models are compiled already, so --shape, --dim and --const cannot change them");
  return sources;
}

void check_used(const std::vector<Feedback>& feedbacks, const ServedModels& models) {
  for (const Feedback& feedback : feedbacks) {
    const auto has_it = [&](const auto& entry) { return entry.second.scheduler.version()->has(feedback); };
    if (std::ranges::none_of(models, has_it)) {
      fail("--state takes OUTPUT=INPUT, and no model has both an output {} and an input {}", quote(feedback.output),
           quote(feedback.input));
    }
  }
}

std::string describe(const Source& source, const Version& version) {
  return formatted("{} from {}: {}, {}", quote(source.name()), source.path().string(),
                   version.keeps_state() ? "with state for each sequence" : "stateless",
                   version.can_batch() ? "batched" : "not batched");
}

void reload(Source& source, ServedModel& model, const std::vector<Feedback>& feedbacks) {
  try {
    const std::shared_ptr<const Version> version = source.load(feedbacks);
    model.scheduler.replace(version);
    model.metrics.reloads.Increment();
    say("reloaded " + describe(source, *version));
  } catch (const std::exception& error) {
    model.metrics.failed_reloads.Increment();
    say(formatted("warning: {} stays as it was: {}", quote(source.name()), error.what()));
  }
}

void watch(const std::stop_token& stop, std::vector<Source>& sources, ServedModels& models,
           const std::vector<Feedback>& feedbacks) {
  for (; !stop.stop_requested(); std::this_thread::sleep_for(poll_period)) {
    for (Source& source : sources) {
      if (source.poll()) reload(source, models.at(source.name()), feedbacks);
    }
  }
}

}  // namespace

void serve(Options options, const command::Arguments& arguments) {
  if (options.workers == 0) options.workers = std::max(count_processors() / options.threads, 1);
  const std::string token = token_of(options);
  const std::vector<Feedback> feedbacks = feedbacks_of(options);
  std::vector<Source> sources = sources_of(options, arguments);
  HttpServer server(options);
  if (!server.is_loopback() && token.empty() && !options.allows_anyone) {
    fail("other machines can reach {}, so it needs a token: set SYLVITE_TOKEN, or give --token-file or --no-auth",
         options.host);
  }
  auto log = options.logs ? std::make_unique<RequestLog>(options.log_file) : nullptr;

  Metrics metrics;
  ServedModels models;
  for (Source& source : sources) {
    const std::shared_ptr<const Version> version = source.load(feedbacks);
    models.try_emplace(source.name(), version, options, metrics.add_model(source.name()));
    say("loaded " + describe(source, *version));
  }
  check_used(feedbacks, models);

  Routes routes(models, token, metrics, log.get());
  std::jthread watcher;
  if (options.reloads) watcher = std::jthread(watch, std::ref(sources), std::ref(models), std::cref(feedbacks));
  say("listening on " + server.listen());
  server.run(routes);
  log.reset();
  for (auto& [name, model] : models) {
    if (!model.scheduler.await_rest(last_wait)) std::quick_exit(0);
  }
}

}  // namespace sylvite::serve
