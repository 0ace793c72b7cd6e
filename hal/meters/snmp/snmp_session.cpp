#include "hal/meters/snmp/snmp_session.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>

#include "hal/meters/resolve.hpp"
#include "hal/meters/snmp/snmp_library.hpp"
#include "hal/system/clock.hpp"

// After the library's main headers, on which it depends.
#include <net-snmp/library/large_fd_set.h>

namespace headroom::hal {

struct SnmpReply {
    /// Version 3's objection to the request, as one of the library's error codes.
    int report = SNMPERR_SUCCESS;
    long error = SNMP_ERR_NOERROR;
    /// Which object the error is about, from one.
    long error_index = 0;
    SnmpNumbers numbers;
};

namespace {

std::optional<SnmpNumber> number_held_by(const netsnmp_variable_list& variable) {
    switch (variable.type) {
        case ASN_INTEGER:
            return SnmpNumber{*variable.val.integer};
        case ASN_GAUGE:
        case ASN_COUNTER:
            return SnmpNumber{static_cast<std::uint32_t>(*variable.val.integer), true};
        case ASN_COUNTER64:
            return SnmpNumber{static_cast<std::int64_t>(
                (std::uint64_t{variable.val.counter64->high} << 32) | variable.val.counter64->low)};
        default:
            return std::nullopt;
    }
}

int keep_reply(int operation, netsnmp_session* /*session*/, int /*request*/, netsnmp_pdu* pdu,
               void* target) {
    if (operation != NETSNMP_CALLBACK_OP_RECEIVED_MESSAGE &&
        operation != NETSNMP_CALLBACK_OP_SEC_ERROR) {
        return 1;
    }
    SnmpReply reply{.error = pdu->errstat, .error_index = pdu->errindex};
    if (pdu->command == SNMP_MSG_REPORT) {
        reply.report = snmpv3_get_report_type(pdu);
        if (reply.report == SNMPERR_NOT_IN_TIME_WINDOW &&
            operation == NETSNMP_CALLBACK_OP_RECEIVED_MESSAGE) {
            return 1;  // The library has learnt the agent's clock, and asks once more.
        }
    }
    for (const auto* at = pdu->variables; at != nullptr; at = at->next_variable) {
        if (const std::optional<SnmpNumber> number = number_held_by(*at)) {
            reply.numbers.emplace(Oid(at->name, at->name + at->name_length), *number);
        }
    }
    *static_cast<std::optional<SnmpReply>*>(target) = std::move(reply);
    return 1;
}

/// Numeric, so that the library looks up no name with the lock held. IPv4 is preferred, since
/// UDP cannot tell which address answers and every PDU has it.
std::string peer_name(const addrinfo* address, std::uint16_t port) {
    while (address->ai_family != AF_INET && address->ai_next != nullptr) {
        address = address->ai_next;
    }
    std::array<char, NI_MAXHOST> host{};
    getnameinfo(address->ai_addr, address->ai_addrlen, host.data(), host.size(), nullptr, 0,
                NI_NUMERICHOST);
    return address->ai_family == AF_INET ? fmt::format("udp:{}:{}", host.data(), port)
                                         : fmt::format("udp6:[{}]:{}", host.data(), port);
}

}  // namespace

class SnmpSession::Native {
public:
    Native(SnmpLink link, const Stop& stop)
        : link_(std::move(link)), stop_(&stop), settings_(snmp_settings(link_.credentials)) {}

    Answer<SnmpNumbers> get(std::vector<Oid> oids, Duration timeout) {
        if (handle_ == nullptr) {
            if (const Answer<void> opened = open(timeout); !opened) {
                return tl::unexpected(opened.error());
            }
        }
        while (!oids.empty()) {
            Answer<SnmpReply> reply = ask(oids, timeout);
            if (!reply) {
                return tl::unexpected(reply.error());
            }
            if (reply->report != SNMPERR_SUCCESS) {
                return refusal(snmp_api_errstring, reply->report);
            }
            if (reply->error == SNMP_ERR_NOERROR) {
                return std::move(reply->numbers);
            }
            // Version 1 refuses the whole request for one missing object.
            if (reply->error != SNMP_ERR_NOSUCHNAME || reply->error_index < 1 ||
                reply->error_index > std::ssize(oids)) {
                return refusal(snmp_errstring, static_cast<int>(reply->error));
            }
            oids.erase(oids.begin() + reply->error_index - 1);
        }
        return SnmpNumbers{};
    }

    /// Forgets requests under way, and the clock of an agent that may be restarting.
    void close() {
        if (handle_ == nullptr) {
            return;
        }
        const auto lock = lock_snmp();
        const netsnmp_session* session = snmp_sess_session(handle_);
        if (session->securityEngineIDLen > 0) {
            free_enginetime(session->securityEngineID, session->securityEngineIDLen);
        }
        snmp_sess_close(std::exchange(handle_, nullptr));
    }

private:
    static tl::unexpected<Fault> refusal(const char* (*describe)(int), int code) {
        const auto lock = lock_snmp();
        return fault(Fault::Kind::refused, fmt::format("SNMP error: {}", describe(code)));
    }

    Answer<void> open(Duration timeout) {
        const Answer<HostAddresses> addresses = resolve(link_.host, link_.port, SOCK_DGRAM);
        if (!addresses) {
            return tl::unexpected(addresses.error());
        }
        peer_ = peer_name(addresses->get(), link_.port);
        settings_.peername = peer_.data();
        {
            const auto lock = lock_snmp();
            handle_ = snmp_sess_open(&settings_);
            if (handle_ == nullptr) {
                return fault(Fault::Kind::unreachable, "cannot open an SNMP session");
            }
            snmp_sess_session(handle_)->flags |= SNMP_FLAGS_DONT_PROBE;
        }
        if (link_.credentials.version != SnmpVersion::v3) {
            return {};
        }
        return ask({}, timeout).and_then([&](const SnmpReply& /*report*/) { return add_user(); });
    }

    /// The library files keys under the engine's id, and would keep any that it already has.
    Answer<void> add_user() {
        const auto lock = lock_snmp();
        netsnmp_session* session = snmp_sess_session(handle_);
        if (usmUser* old = usm_get_user(session->securityEngineID, session->securityEngineIDLen,
                                        session->securityName)) {
            usm_remove_user(old);
            usm_free_user(old);
        }
        if (session->securityEngineIDLen == 0 ||
            usm_create_user_from_session(session) != SNMPERR_SUCCESS) {
            return fault(Fault::Kind::refused, "cannot make SNMP keys for this agent");
        }
        return {};
    }

    /// Asking for nothing, as nobody, makes a version 3 agent report its engine's id.
    bool send(const std::vector<Oid>& oids) {
        const auto lock = lock_snmp();
        netsnmp_pdu* pdu = snmp_pdu_create(SNMP_MSG_GET);
        for (const Oid& object : oids) {
            const std::vector<oid> name(object.begin(), object.end());
            snmp_add_null_var(pdu, name.data(), name.size());
        }
        if (oids.empty()) {
            pdu->securityName = strdup("");
            pdu->securityLevel = SNMP_SEC_LEVEL_NOAUTH;
        }
        socket_ = snmp_sess_transport(handle_)->sock;
        const bool sent = snmp_sess_async_send(handle_, pdu, keep_reply, &reply_) != 0;
        if (!sent) {
            snmp_free_pdu(pdu);
        }
        return sent;
    }

    void receive() {
        const auto lock = lock_snmp();
        netsnmp_large_fd_set ready;
        netsnmp_large_fd_set_init(&ready, socket_ + 1);
        NETSNMP_LARGE_FD_ZERO(&ready);
        NETSNMP_LARGE_FD_SET(socket_, &ready);
        snmp_sess_read2(handle_, &ready);
        netsnmp_large_fd_set_cleanup(&ready);
    }

    Answer<SnmpReply> ask(const std::vector<Oid>& oids, Duration timeout) {
        reply_.reset();
        if (!send(oids)) {
            return fault(Fault::Kind::refused, "cannot send an SNMP request");
        }
        const Time deadline = monotonic_now() + timeout;
        while (!reply_ && stop_->await(socket_, POLLIN, deadline)) {
            receive();
            if (monotonic_now() >= deadline) {
                break;
            }
        }
        if (!reply_) {
            return no_reply_within(timeout);
        }
        return *std::move(reply_);
    }

    SnmpLink link_;
    const Stop* stop_;
    netsnmp_session settings_;
    std::string peer_;
    decltype(snmp_sess_open(nullptr)) handle_ = nullptr;
    int socket_ = -1;
    std::optional<SnmpReply> reply_;
};

SnmpSession::SnmpSession(const SnmpLink& link, const Stop& stop)
    : native_(std::make_unique<Native>(link, stop)) {}

SnmpSession::~SnmpSession() { native_->close(); }

Answer<SnmpNumbers> SnmpSession::get(std::span<const Oid> oids, Duration timeout) {
    Answer<SnmpNumbers> numbers = native_->get({oids.begin(), oids.end()}, timeout);
    if (!numbers) {
        native_->close();
    }
    return numbers;
}

}  // namespace headroom::hal
