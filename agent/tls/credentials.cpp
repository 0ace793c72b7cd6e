#include "agent/tls/credentials.hpp"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>

namespace headroom::agent {
namespace {

/// A peer sends one certificate of under 1 KiB, or a short chain.
constexpr long longest_peer_chain = 16384;

/// An authority need have no list of revocations, and a list is never too old to count.
int forgive_absent_revocations(int passed, X509_STORE_CTX* check) {
    const int fault = X509_STORE_CTX_get_error(check);
    if (fault != X509_V_ERR_UNABLE_TO_GET_CRL && fault != X509_V_ERR_CRL_HAS_EXPIRED &&
        fault != X509_V_ERR_CRL_NOT_YET_VALID) {
        return passed;
    }
    X509_STORE_CTX_set_error(check, X509_V_OK);
    return 1;
}

}  // namespace

Credentials::Credentials(Pem pem) : pem_(std::move(pem)), context_(SSL_CTX_new(TLS_method())) {
    SSL_CTX* context = context_.get();
    must(context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                       forgive_absent_revocations);
    SSL_CTX_set_max_cert_list(context, longest_peer_chain);
    // A resumed session would skip the check of its certificate.
    SSL_CTX_set_num_tickets(context, 0);
    // Lines and HTTP messages show for themselves where they end.
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN | SSL_MODE_RELEASE_BUFFERS);
    // A record then takes one system call, not one for its header and another for the rest.
    SSL_CTX_set_read_ahead(context, 1);

    X509_STORE* trusted = SSL_CTX_get_cert_store(context);
    X509_STORE_set_flags(trusted, X509_V_FLAG_CRL_CHECK | X509_V_FLAG_PARTIAL_CHAIN);
    for (const Certificate& authority : authorities()) {
        must(X509_STORE_add_cert(trusted, authority.get()) == 1);
    }
    for (const Owned<X509_CRL>& list : pem_.revocations) {
        must(X509_STORE_add_crl(trusted, list.get()) == 1);
    }
}

Result<Credentials::Shared> Credentials::parse(const std::string& text) {
    Result<Pem> pem = parse_pem(text);
    if (!pem) {
        return failure(pem.error());
    }
    if (!pem->key || pem->certificates.size() < 2) {
        return failure(
            "it must hold a key with no passphrase, its certificate and then the authority's, as "
            "the files of `headroom certs` do");
    }
    Shared made(new Credentials(std::move(*pem)));
    if (X509_check_private_key(made->own().get(), made->pem_.key.get()) != 1 ||
        SSL_CTX_use_cert_and_key(made->context_.get(), made->own().get(), made->pem_.key.get(),
                                 nullptr, 1) != 1) {
        return failure("its key and its first certificate cannot be used: " + openssl_fault());
    }
    if (!made->still_trusts(made->own())) {
        return failure("its certificate is revoked, or from none of the authorities in the file");
    }
    return made;
}

Credentials::Shared Credentials::load(const std::filesystem::path& file) {
    const Result<Shared> loaded = read_pem_text(file).and_then(parse);
    if (!loaded) {
        throw InputError(file.string() + ": " + loaded.error());
    }
    return *loaded;
}

const Certificate* Credentials::issuer_of(const Certificate& certificate) const {
    const std::span<const Certificate> trusted = authorities();
    const auto found = std::ranges::find_if(trusted, [&](const Certificate& authority) {
        return X509_check_issued(authority.get(), certificate.get()) == X509_V_OK;
    });
    return found == trusted.end() ? nullptr : &*found;
}

Date Credentials::ends() const { return std::min(own().ends(), issuer_of(own())->ends()); }

bool Credentials::still_trusts(const Certificate& peer) const {
    return issuer_of(peer) != nullptr &&
           std::ranges::none_of(pem_.revocations,
                                [&](const Owned<X509_CRL>& list) { return revokes(*list, peer); });
}

Owned<SSL> Credentials::server_session() const {
    Owned<SSL> session(SSL_new(context_.get()));
    must(session != nullptr);
    SSL_set_accept_state(session.get());
    return session;
}

Owned<SSL> Credentials::client_session(const std::string& host) const {
    Owned<SSL> session(SSL_new(context_.get()));
    must(session != nullptr && SSL_set1_host(session.get(), host.c_str()) == 1);
    SSL_set_hostflags(session.get(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    SSL_set_connect_state(session.get());
    return session;
}

}  // namespace headroom::agent
