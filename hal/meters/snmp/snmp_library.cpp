#include "hal/meters/snmp/snmp_library.hpp"

#include <clocale>

namespace headroom::hal {
namespace {

/// Left alone, the library reads configuration, MIBs and certificates, writes state, logs to
/// standard error and changes the locale.
void set_up_snmp() {
    for (const int setting :
         {NETSNMP_DS_LIB_DONT_READ_CONFIGS, NETSNMP_DS_LIB_DONT_PERSIST_STATE}) {
        netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, setting, 1);
    }
    netsnmp_register_loghandler(NETSNMP_LOGHANDLER_NONE, LOG_DEBUG);
    netsnmp_set_mib_directory("");
    set_configuration_directory("/dev/null");
    set_persistent_directory("/dev/null");
    const std::string locale = std::setlocale(LC_CTYPE, nullptr);
    init_snmp("headroom");
    std::setlocale(LC_CTYPE, locale.c_str());
}

u_char* bytes_of(std::string& text) { return reinterpret_cast<u_char*>(text.data()); }

/// Returns the key's length. That of a key that cannot be made is zero, which fails each request.
std::size_t derive_key(const netsnmp_session& session, std::string& password, u_char* key,
                       std::size_t size) {
    const int status =
        generate_Ku(session.securityAuthProto, static_cast<u_int>(session.securityAuthProtoLen),
                    bytes_of(password), password.size(), key, &size);
    return status == SNMPERR_SUCCESS ? size : 0;
}

void set_user(netsnmp_session& session, SnmpCredentials& credentials) {
    static constexpr std::array auths{NETSNMP_USMAUTH_NOAUTH,        NETSNMP_USMAUTH_HMACMD5,
                                      NETSNMP_USMAUTH_HMACSHA1,      NETSNMP_USMAUTH_HMAC128SHA224,
                                      NETSNMP_USMAUTH_HMAC192SHA256, NETSNMP_USMAUTH_HMAC256SHA384,
                                      NETSNMP_USMAUTH_HMAC384SHA512};
    static constexpr std::array privacies{USM_CREATE_USER_PRIV_NONE, USM_CREATE_USER_PRIV_DES,
                                          USM_CREATE_USER_PRIV_AES, USM_CREATE_USER_PRIV_AES192,
                                          USM_CREATE_USER_PRIV_AES256};
    session.securityModel = SNMP_SEC_MODEL_USM;
    session.securityName = credentials.user.data();
    session.securityNameLen = credentials.user.size();
    session.securityAuthProto = sc_get_auth_oid(
        auths.at(static_cast<std::size_t>(credentials.auth)), &session.securityAuthProtoLen);
    session.securityPrivProto = sc_get_priv_oid(
        privacies.at(static_cast<std::size_t>(credentials.privacy)), &session.securityPrivProtoLen);
    session.securityLevel = SNMP_SEC_LEVEL_NOAUTH;
    if (credentials.auth != SnmpAuth::none) {
        session.securityLevel = SNMP_SEC_LEVEL_AUTHNOPRIV;
        session.securityAuthKeyLen = derive_key(session, credentials.auth_password,
                                                session.securityAuthKey, USM_AUTH_KU_LEN);
    }
    if (credentials.privacy != SnmpPrivacy::none) {
        session.securityLevel = SNMP_SEC_LEVEL_AUTHPRIV;
        session.securityPrivKeyLen = derive_key(session, credentials.privacy_password,
                                                session.securityPrivKey, USM_PRIV_KU_LEN);
    }
}

}  // namespace

std::unique_lock<std::mutex> lock_snmp() {
    static std::mutex mutex;
    static std::once_flag set_up;
    std::call_once(set_up, set_up_snmp);
    return std::unique_lock(mutex);
}

netsnmp_session snmp_settings(SnmpCredentials& credentials) {
    static constexpr std::array versions{SNMP_VERSION_1, SNMP_VERSION_2c, SNMP_VERSION_3};
    const auto lock = lock_snmp();
    netsnmp_session session;
    snmp_sess_init(&session);
    session.version = versions.at(static_cast<std::size_t>(credentials.version));
    session.retries = 0;
    // The library's own discovery of a version 3 engine would wait with the lock held.
    session.flags |= SNMP_FLAGS_DONT_PROBE;
    if (credentials.version == SnmpVersion::v3) {
        set_user(session, credentials);
    } else {
        session.community = bytes_of(credentials.community);
        session.community_len = credentials.community.size();
    }
    return session;
}

}  // namespace headroom::hal
