package main

import (
	"context"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
)

type segmentioClient struct{}

// Nil without SASL.
func segmentioMechanism() sasl.Mechanism {
	user, password := setting("sasl.username"), setting("sasl.password")
	switch setting("sasl.mechanism") {
	case "PLAIN":
		return plain.Mechanism{Username: user, Password: password}
	case "SCRAM-SHA-256":
		return must(scram.Mechanism(scram.SHA256, user, password))
	case "SCRAM-SHA-512":
		return must(scram.Mechanism(scram.SHA512, user, password))
	}
	return nil
}

func (segmentioClient) produce(server, topic, codec string, records []pair) {
	transport := &kafka.Transport{TLS: tlsConfig(), SASL: segmentioMechanism()}
	writer := kafka.Writer{Addr: kafka.TCP(server), Topic: topic, Transport: transport}
	check(writer.Compression.UnmarshalText([]byte(codec)))
	var messages []kafka.Message
	for _, record := range records {
		messages = append(messages, kafka.Message{Key: record.key, Value: record.value})
	}
	check(writer.WriteMessages(context.Background(), messages...))
	check(writer.Close())
}

func (client segmentioClient) consumeAlone(ctx context.Context, server, topic string) {
	for _, partition := range partitions {
		go client.read(ctx, kafka.ReaderConfig{Brokers: []string{server}, Topic: topic, Partition: int(partition)})
	}
	<-ctx.Done()
}

func (client segmentioClient) consumeInGroup(ctx context.Context, server, topic, group string) {
	client.read(ctx, kafka.ReaderConfig{Brokers: []string{server}, Topic: topic, GroupID: group})
}

// In a group, ReadMessage commits each record.
func (segmentioClient) read(ctx context.Context, config kafka.ReaderConfig) {
	dialer := *kafka.DefaultDialer
	dialer.TLS, dialer.SASLMechanism = tlsConfig(), segmentioMechanism()
	config.Dialer = &dialer
	reader := kafka.NewReader(config)
	for message, err := reader.ReadMessage(ctx); ctx.Err() == nil; message, err = reader.ReadMessage(ctx) {
		check(err)
		report(int32(message.Partition), message.Offset, message.Key, message.Value)
	}
	check(reader.Close())
}
