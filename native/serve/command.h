// The `serve` subcommand's arguments. They are in a header so that CLI11 is compiled only once, with the others.
#pragma once

#include <CLI/CLI.hpp>

#include "native/serve/serve.h"

namespace sylvite::serve {

inline CLI::App* add_command(CLI::App& app, const command::Arguments& arguments) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("serve", "Answer HTTP requests in the Open Inference Protocol");
  command->callback([options, &arguments] { serve(*options, arguments); });
  command->add_option("models", options->models, "Native folders, or files to compile; NAME=PATH renames one")
      ->required()
      ->type_name("PATH");
  command->add_option("--state", options->states, "Feed an output back to an input, in each sequence")
      ->type_name("stateN=state")
      ->allow_extra_args(false);
  command->add_option("--host", options->host, "The address to listen on")->capture_default_str()->type_name("IP");
  command->add_option("--port", options->port, "0 takes a free one")->capture_default_str();
  CLI::Option* token =
      command->add_option("--token-file", options->token_file, "Holds the bearer token, if SYLVITE_TOKEN does not");
  token->type_name("FILE");
  command->add_flag("--no-auth", options->allows_anyone, "Listen beyond loopback with no token")->excludes(token);

  const auto add_count = [&](const char* name, auto& count, const char* meaning, int most) {
    return command->add_option(name, count, meaning)->check(CLI::Range(1, most).description(""))->type_name("N");
  };
  add_count("--workers", options->workers, "Calls at once, for each model; default: one to a processor", 1024);
  add_count("--threads", options->threads, "The most that one call may use", 1024)->capture_default_str();
  add_count("--max-batch", options->most_batched, "Samples that are joined in a call", 1 << 20)->capture_default_str();
  add_count("--max-queue", options->most_queued, "Requests that wait for a model", 1 << 20)->capture_default_str();
  add_count("--max-sequences", options->most_sequences, "Open sequences of a model", 1 << 30)->capture_default_str();
  command->add_option("--max-body", options->most_body_bytes, "The largest request; default 64MiB")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->check(CLI::Range(int64_t{1}, size_limit).description(""))
      ->type_name("BYTES");

  const auto add_seconds = [&](const char* name, double& seconds, const char* meaning) {
    command->add_option(name, seconds, meaning)
        ->check(CLI::Range(1e-3, 1e8).description(""))
        ->type_name("SECONDS")
        ->capture_default_str();
  };
  add_seconds("--timeout", options->timeout, "For a request to wait and run");
  add_seconds("--read-timeout", options->read_timeout, "For a client to send a request, or to take a reply");
  add_seconds("--sequence-timeout", options->sequence_timeout, "Until an idle sequence is dropped");

  command->add_flag("!--no-reload", options->reloads, "Do not watch the models for changes");
  CLI::Option* log = command->add_option("--log", options->log_file, "For the request log; default: standard output");
  command->add_flag("!--no-log", options->logs, "Keep no request log")->excludes(log->type_name("FILE"));
  return command;
}

}  // namespace sylvite::serve
