package main

import (
	"context"
	"os"

	krbclient "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

type franzClient struct{}

func franzMechanism(name string) sasl.Mechanism {
	user, password := setting("sasl.username"), setting("sasl.password")
	byScram := scram.Auth{User: user, Pass: password, IsToken: setting("tokenauth") != ""}
	switch name {
	case "SCRAM-SHA-256":
		return byScram.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		return byScram.AsSha512Mechanism()
	case "OAUTHBEARER":
		return oauth.Auth{Token: bearerToken()}.AsMechanism()
	case "GSSAPI":
		user, realm := kerberosPrincipal()
		keys, config := must(keytab.Load(setting("sasl.kerberos.keytab"))), must(krbconfig.Load(os.Getenv("KRB5_CONFIG")))
		login := krbclient.NewWithKeytab(user, realm, keys, config)
		return kerberos.Auth{Client: login, Service: setting("sasl.kerberos.service.name")}.AsMechanism()
	}
	return plain.Auth{User: user, Pass: password}.AsMechanism()
}

func connectFranz(server string, options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.SeedBrokers(server), kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)))
	if config := tlsConfig(); config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	if name := setting("sasl.mechanism"); name != "" {
		options = append(options, kgo.SASL(franzMechanism(name)))
	}
	return must(kgo.NewClient(options...))
}

func (franzClient) produce(server, topic, codec string, records []pair) {
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	producer := connectFranz(server, kgo.ProducerBatchCompression(codecs[codec]))
	defer producer.Close()
	var batch []*kgo.Record
	for _, record := range records {
		batch = append(batch, &kgo.Record{Topic: topic, Key: record.key, Value: record.value})
	}
	check(producer.ProduceSync(context.Background(), batch...).FirstErr())
}

func (client franzClient) consumeAlone(ctx context.Context, server, topic string) {
	consumer := connectFranz(server, kgo.ConsumeTopics(topic))
	defer consumer.Close()
	client.poll(ctx, consumer)
}

func (client franzClient) consumeInGroup(ctx context.Context, server, topic, group string) {
	consumer := connectFranz(server, kgo.ConsumeTopics(topic), kgo.ConsumerGroup(group))
	defer consumer.Close()
	client.poll(ctx, consumer)
	check(consumer.CommitUncommittedOffsets(context.Background()))
}

func (franzClient) poll(ctx context.Context, consumer *kgo.Client) {
	for fetches := consumer.PollFetches(ctx); ctx.Err() == nil; fetches = consumer.PollFetches(ctx) {
		check(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { report(record.Partition, record.Offset, record.Key, record.Value) })
	}
}
