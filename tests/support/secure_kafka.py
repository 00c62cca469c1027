"""A broker with TLS, SASL and access control, and a plaintext door for the tests themselves."""

import trustme
from confluent_kafka import admin
from cryptography.hazmat.primitives import serialization

from deploy.local.kafka_broker import KafkaBroker
from deploy.local.ports import free_port
from tests.support.kafka import Kafka
from tests.support.waiting import wait_for

PASSWORD = "correct-horse-battery"
_JAAS = "org.apache.kafka.common.security"


def write_certificate(authority, path, name):
    """One PEM file with the key, as PKCS #8 for Java's sake, and the certificate."""
    issued = authority.issue_cert(name)
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(key + issued.cert_chain_pems[0].bytes())
    return path


def secure_broker(folder):
    """`root` and the client certificate may do anything; `limited` only what it is granted."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    write_certificate(authority, folder / "client.pem", "client.test")
    broker = KafkaBroker(folder)
    broker.addresses = {name: f"127.0.0.1:{free_port()}" for name in ("SSL", "SASL_SSL")}
    listeners = "".join(f",{name}://{address}" for name, address in broker.addresses.items())
    users = f'user_root="{PASSWORD}" user_limited="{PASSWORD}"'
    broker.properties["listeners"] += listeners
    broker.properties["listener.security.protocol.map"] += ",SSL:SSL,SASL_SSL:SASL_SSL"
    broker.properties |= {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": write_certificate(authority, folder / "broker.pem", "127.0.0.1"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^.*$/root/",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f"{_JAAS}.plain.PlainLoginModule required {users};"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:root",
    }
    for bits in (256, 512):
        module = f"{_JAAS}.scram.ScramLoginModule required;"
        broker.properties[f"listener.name.sasl_ssl.scram-sha-{bits}.sasl.jaas.config"] = module
    return broker


class SecureKafka(Kafka):
    def __init__(self, broker):
        super().__init__(broker)
        for mechanism in (admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512):
            info = admin.ScramCredentialInfo(mechanism, 4096)
            change = admin.UserScramCredentialUpsertion("root", info, PASSWORD.encode())
            self.admin.alter_user_scram_credentials([change])["root"].result()

    def login(self, user, mechanism="PLAIN"):
        return {
            "kafka_bootstrap_servers": self.broker.addresses["SASL_SSL"],
            "kafka_security_protocol": "SASL_SSL",
            "kafka_sasl_mechanism": mechanism,
            "kafka_username": user,
            "kafka_password": PASSWORD,
            "kafka_ca_file": self.broker.folder / "ca.pem",
        }

    def grant(self, operation, kind, name):
        [created] = self.admin.create_acls([_binding(operation, kind, name)]).values()
        created.result()
        wait_for(lambda: self._is_granted(operation, kind, name), "the broker to see the grant")

    def revoke(self, operation, kind, name):
        binding = _binding(operation, kind, name, admin.AclBindingFilter)
        [deleted] = self.admin.delete_acls([binding]).values()
        deleted.result()
        wait_for(
            lambda: not self._is_granted(operation, kind, name), "the broker to drop the grant"
        )

    def _is_granted(self, *rule):
        return self.admin.describe_acls(_binding(*rule, admin.AclBindingFilter)).result()


def _binding(operation, kind, name, shape=admin.AclBinding):
    return shape(kind, name, "LITERAL", "User:limited", "*", operation, "ALLOW")
