mpils_test(protocol USES mpils_protocol)
