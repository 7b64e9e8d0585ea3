#include "native/serve/http.h"

#include <sys/resource.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <charconv>
#include <csignal>
#include <list>
#include <ranges>
#include <thread>

namespace sylvite::serve {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

constexpr size_t most_header_bytes = size_t{16} << 10;
constexpr size_t read_bytes = size_t{64} << 10;
// A larger body is decoded on another thread, where it delays no health check, and counts against `bodies_held`.
constexpr size_t small_body_bytes = size_t{256} << 10;
// Large bodies may take the memory of this many of the largest.
constexpr uint64_t bodies_held = 16;
// Longer than nginx and the usual load balancers keep a connection, so that they are the ones to close it.
constexpr auto idle_time = 620s;
// When draining, for a request that is already on its way over an idle connection.
constexpr auto parting_time = 500ms;
// Closing with unread bytes resets the connection, and the client would lose the response that says why.
constexpr auto linger_time = 5s;
constexpr auto accept_pause = 50ms;

std::string unescaped(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = text[i];
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2)
        fail("the path has a % without two hexadecimal digits");
      i += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

std::vector<std::string> segments_of(std::string_view path) {
  std::vector<std::string> segments;
  for (const auto segment : std::views::split(path, '/')) {
    if (!segment.empty()) segments.push_back(unescaped({segment.begin(), segment.end()}));
  }
  return segments;
}

/// What all connections share.
struct Site {
  const Options& options;
  HttpHandler* handler = nullptr;
  std::atomic<bool> is_draining = false;
  std::atomic<uint64_t> held_bytes = 0;
  asio::thread_pool decoders;
};

class Connection;

/// One thread's connections. Nothing but `context` is touched from another.
struct Loop {
  std::list<Connection*> connections;
  std::array<char, read_bytes> received{};  ///< Shared, so that an idle connection holds no buffer.
  bool will_flush = false;
  asio::io_context context{1};
};

/// Reads a request, waits for its response, writes it, and starts again. It lives while an operation holds it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Site& site, Loop& loop, Socket socket)
      : site_(site),
        loop_(loop),
        place_(loop.connections.insert(loop.connections.end(), this)),
        socket_(std::move(socket)),
        timer_(loop.context, Clock::time_point::max()) {
    site_.handler->count_connections(1);
    ErrorCode ignored;
    request_.client = socket_.remote_endpoint(ignored).address().to_string();
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
    std::ignore = socket_.non_blocking(true, ignored);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    drop_body();
    loop_.connections.erase(place_);
    site_.handler->count_connections(-1);
  }

  void await_request() {
    parser_.emplace();
    parser_->header_limit(most_header_bytes);
    parser_->body_limit(site_.options.most_body_bytes);
    request_ = {.client = std::move(request_.client)};
    enter(Phase::idle, site_.is_draining ? parting_time : idle_time);
    pending_.size() > 0 ? parse({}) : read();
  }

  /// Unless a request comes first.
  void close_soon() {
    if (phase_ == Phase::idle || phase_ == Phase::lingering)
      expire_at(std::min(deadline_, Clock::now() + parting_time));
  }

 private:
  enum class Phase : uint8_t { idle, reading, handling, writing, lingering };

  void enter(Phase phase, Clock::duration time) {
    phase_ = phase;
    expire_at(Clock::now() + time);
  }

  /// The timer is left alone while it is early enough, so a busy connection seldom sets it.
  void expire_at(Clock::time_point deadline) {
    deadline_ = deadline;
    if (timer_.expiry() <= deadline) return;
    timer_.expires_at(deadline);
    timer_.async_wait([weak = weak_from_this()](ErrorCode error) {
      if (const auto self = weak.lock(); self && !error) self->on_timer();
    });
  }

  void on_timer() {
    timer_.expires_at(Clock::time_point::max());
    if (phase_ == Phase::handling) return;
    if (Clock::now() < deadline_) return expire_at(deadline_);
    if (phase_ != Phase::reading) return close();
    abandon({Status::request_timeout, formatted("the request was not complete after {} s; {}",
                                                site_.options.read_timeout, describe_progress())});
  }

  void close() {
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
  }

  void read() {
    // Once a request has been abandoned, a read that was waiting for more of it must do nothing.
    socket_.async_wait(Socket::wait_read, [self = shared_from_this(), turn = ++turn_](ErrorCode error) {
      if (!error && turn == self->turn_) self->receive();
    });
  }

  void receive() {
    ErrorCode error;
    const size_t count = socket_.read_some(asio::buffer(loop_.received), error);
    if (error == asio::error::would_block || (!error && phase_ == Phase::lingering)) return read();
    if (error) {
      if (phase_ == Phase::reading) abandon({Status::bad_request, "the request ended early; " + describe_progress()});
      return;
    }
    parse(asio::buffer(loop_.received, count));
  }

  void keep(asio::const_buffer bytes) { pending_.commit(asio::buffer_copy(pending_.prepare(bytes.size()), bytes)); }

  [[nodiscard]] std::string describe_progress() const {
    if (!parser_->is_header_done()) return "its header has no end";
    if (!parser_->content_length()) return "its last chunk is missing";
    return formatted("Content-Length is {}, and {} bytes came", *parser_->content_length(),
                     parser_->get().body().size());
  }

  /// `bytes` follow those that are pending. Usually there are none of those, and these need no copy.
  void parse(asio::const_buffer bytes) {
    if (phase_ == Phase::idle) {
      request_.start = Clock::now();
      enter(Phase::reading, duration_of(site_.options.read_timeout));
    }
    try {
      const bool is_direct = pending_.size() == 0;
      if (!is_direct) {
        keep(bytes);
        bytes = pending_.data();
      }
      while (!parser_->is_done() && bytes.size() > 0 && parse_some(bytes)) {
      }
      is_direct ? keep(bytes) : pending_.consume(pending_.size() - bytes.size());
      hold(parser_->get().body().size());
    } catch (const std::exception&) {
      return abandon(current_refusal());
    }
    parser_->is_done() ? dispatch() : read();
  }

  /// Takes from the front of the bytes. Gives whether they were enough to get any further.
  bool parse_some(asio::const_buffer& bytes) {
    const bool had_header = parser_->is_header_done();
    ErrorCode error;
    bytes += parser_->put(bytes, error);
    if (!had_header) note_target();
    // Beast limits the header, but would wait for ever for the end of a chunk's first line, or of the trailer.
    if (error == http::error::header_limit || (error == http::error::need_more && bytes.size() > most_header_bytes))
      refuse(Status::header_too_large, "the header is over the limit of {} bytes", most_header_bytes);
    if (error == http::error::need_more) return false;
    if (error == http::error::body_limit) {
      refuse(Status::content_too_large, "the body is over the limit of {} bytes, which --max-body sets",
             site_.options.most_body_bytes);
    }
    if (error) fail("this is not HTTP/1.1: {}", error.message());
    if (!had_header && parser_->is_header_done()) take_header();
    return true;
  }

  void note_target() {
    const auto& message = parser_->get();
    if (message.target().empty()) return;
    request_.method = message.method_string();
    request_.path = message.target().substr(0, message.target().find('?'));
    request_.segments = segments_of(request_.path);
  }

  void take_header() {
    const auto& message = parser_->get();
    request_.authorization = message[http::field::authorization];
    request_.json_length = message[json_length_header];
    site_.handler->screen(request_);
    const std::string_view encoding = message[http::field::content_encoding];
    if (!encoding.empty() && !boost::beast::iequals(encoding, "identity"))
      refuse(Status::unsupported_media_type, "the body is encoded as {}; send it uncompressed", excerpt(encoding));
    if (message.contains(http::field::transfer_encoding) && !parser_->chunked())
      fail("the only Transfer-Encoding that is understood is chunked");
    if (message.version() >= 11 && boost::beast::iequals(message[http::field::expect], "100-continue")) {
      // A client that has left no room for these bytes is not reading its responses.
      ErrorCode error;
      asio::write(socket_, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), error);
      if (error) close();
    }
  }

  /// Only bytes that have come are counted, so a false length takes nothing from other clients.
  void hold(size_t bytes) {
    if (bytes <= small_body_bytes) return;
    const uint64_t total = site_.held_bytes += bytes - std::exchange(held_bytes_, bytes);
    if (total > bodies_held * site_.options.most_body_bytes)
      refuse(Status::unavailable, "the server holds too many large requests; try again soon");
  }

  void drop_body() {
    std::string().swap(request_.body);
    site_.held_bytes -= std::exchange(held_bytes_, 0);
  }

  void dispatch() {
    phase_ = Phase::handling;
    request_.body = std::move(parser_->get().body());
    if (pending_.size() == 0) pending_.shrink_to_fit();
    // The loop must neither end without this connection, nor have it destroyed on another thread.
    awaiting_ = shared_from_this();
    loop_.context.get_executor().on_work_started();
    if (held_bytes_ > 0) {
      return asio::post(site_.decoders, [this, handler = site_.handler] {
        handle();
        handler->flush();
      });
    }
    handle();
    drop_body();
    if (std::exchange(loop_.will_flush, true)) return;
    // This goes behind the other connections that are ready.
    asio::post(loop_.context, [&loop = loop_, handler = site_.handler] {
      loop.will_flush = false;
      handler->flush();
    });
  }

  void handle() {
    const auto respond = [this](HttpResponse response) {
      asio::post(loop_.context, [this, response = std::move(response)]() mutable {
        const std::shared_ptr<Connection> self = std::move(awaiting_);
        write(std::move(response), parser_->keep_alive() && !site_.is_draining);
        loop_.context.get_executor().on_work_finished();
      });
    };
    try {
      site_.handler->handle(request_, respond);
    } catch (const std::exception&) {
      respond(site_.handler->refused(request_, current_refusal()));
    }
  }

  /// Where the next request would start is unknown, so this one is the last.
  void abandon(const Refusal& refusal) {
    ++turn_;
    write(site_.handler->refused(request_, refusal), false);
  }

  void write(HttpResponse response, bool keeps_alive) {
    auto& message = response_.emplace(static_cast<http::status>(response.status), parser_->get().version());
    parser_.reset();
    drop_body();
    message.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : response.headers) message.set(name, value);
    message.keep_alive(keeps_alive);
    message.content_length(response.body.size());
    if (request_.method != "HEAD") message.body() = std::move(response.body);
    enter(Phase::writing, duration_of(site_.options.read_timeout));
    http::async_write(socket_, message, [self = shared_from_this(), keeps_alive](ErrorCode error, size_t) {
      self->response_.reset();
      if (!error) keeps_alive ? self->await_request() : self->linger();
    });
  }

  void linger() {
    ErrorCode ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    enter(Phase::lingering, site_.is_draining ? parting_time : linger_time);
    read();
  }

  Site& site_;
  Loop& loop_;
  std::list<Connection*>::iterator place_;
  Socket socket_;
  Timer timer_;
  Clock::time_point deadline_;
  Phase phase_ = Phase::idle;
  uint64_t turn_ = 0;
  boost::beast::flat_buffer pending_;
  std::optional<http::request_parser<http::string_body>> parser_;
  HttpRequest request_;
  size_t held_bytes_ = 0;
  std::shared_ptr<Connection> awaiting_;
  std::optional<http::response<http::string_body>> response_;
};

tcp::endpoint endpoint_of(const Options& options) {
  ErrorCode error;
  const std::string host = replaced(options.host, {{"localhost", "127.0.0.1"}, {"[", ""}, {"]", ""}});
  const asio::ip::address address = asio::ip::make_address(host, error);
  if (error) fail("--host takes an IP address, such as 127.0.0.1, 0.0.0.0 or ::, not {}", quote(options.host));
  return {address, options.port};
}

/// The soft limit is often 1024, for the sake of programs that use select.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

/// Accepts connections in the first loop, and deals them out to all.
class HttpServer::Listener {
 public:
  // For a small model, reading and writing are most of the work.
  explicit Listener(const Options& options)
      : loops_(options.workers),
        site_{.options = options, .decoders = asio::thread_pool(loops_.size())},
        endpoint_(endpoint_of(options)),
        acceptor_(loops_[0].context),
        pause_(loops_[0].context),
        signals_(loops_[0].context) {
    explain([&] {
      acceptor_.open(endpoint_.protocol());
      acceptor_.set_option(tcp::acceptor::reuse_address(true));
      acceptor_.non_blocking(true);
      acceptor_.bind(endpoint_);
      endpoint_ = acceptor_.local_endpoint();
    });
  }

  [[nodiscard]] bool is_loopback() const { return endpoint_.address().is_loopback(); }

  std::string listen() {
    allow_many_files();
    signals_.add(SIGTERM);
    signals_.add(SIGINT);
    explain([&] { acceptor_.listen(); });
    return "http://" + authority();
  }

  void run(HttpHandler& handler) {
    site_.handler = &handler;
    signals_.async_wait([this](ErrorCode, int) { drain(); });
    await_clients();
    std::vector<std::jthread> threads;
    for (Loop& loop : loops_) {
      loop.context.get_executor().on_work_started();
      threads.emplace_back([&loop] { loop.context.run(); });
    }
    threads.clear();
    site_.decoders.join();
  }

 private:
  [[nodiscard]] std::string authority() const {
    const std::string host = endpoint_.address().to_string();
    return formatted("{}:{}", endpoint_.address().is_v6() ? "[" + host + "]" : host, endpoint_.port());
  }

  void explain(const std::function<void()>& action) const {
    try {
      action();
    } catch (const boost::system::system_error& error) {
      fail("cannot listen on {}: {}; choose another --host or --port", authority(), error.code().message());
    }
  }

  /// Takes all that are waiting. Gives false if it has run out of files or memory.
  bool accept_clients() {
    for (;;) {
      Loop& loop = loops_[accepted_++ % loops_.size()];
      Socket socket(loop.context);
      ErrorCode error;
      if (acceptor_.accept(socket, error)) {
        --accepted_;
        return error == asio::error::would_block;
      }
      asio::post(loop.context, [this, &loop, socket = std::move(socket)]() mutable {
        std::make_shared<Connection>(site_, loop, std::move(socket))->await_request();
      });
    }
  }

  void await_clients() {
    const auto again = [this](ErrorCode) {
      if (acceptor_.is_open()) await_clients();
    };
    if (accept_clients()) return acceptor_.async_wait(tcp::acceptor::wait_read, again);
    // Idle clients make room, so that they cannot lock out a health check.
    close_idle_connections();
    pause_.expires_after(accept_pause);
    pause_.async_wait(again);
  }

  void close_idle_connections() {
    for (Loop& loop : loops_) {
      asio::post(loop.context, [&loop] { std::ranges::for_each(loop.connections, &Connection::close_soon); });
    }
  }

  void drain() {
    // A second signal then ends the process at once.
    signals_.clear();
    site_.is_draining = true;
    site_.handler->begin_draining();
    accept_clients();
    acceptor_.close();
    close_idle_connections();
    for (Loop& loop : loops_) loop.context.get_executor().on_work_finished();
  }

  std::vector<Loop> loops_;
  Site site_;
  tcp::endpoint endpoint_;
  asio::basic_socket_acceptor<tcp, Executor> acceptor_;
  Timer pause_;
  asio::basic_signal_set<Executor> signals_;
  size_t accepted_ = 0;
};

HttpServer::HttpServer(const Options& options) : listener_(std::make_unique<Listener>(options)) {}
HttpServer::~HttpServer() = default;

bool HttpServer::is_loopback() const { return listener_->is_loopback(); }
std::string HttpServer::listen() { return listener_->listen(); }
void HttpServer::run(HttpHandler& handler) { listener_->run(handler); }

}  // namespace sylvite::serve
