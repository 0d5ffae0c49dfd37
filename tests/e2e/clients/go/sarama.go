package main

import (
	"context"
	"os"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

type saramaClient struct{}

// sarama leaves SCRAM and the source of tokens to its user.
type saramaScram struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

func (client *saramaScram) Begin(user, password, actsAs string) error {
	client.ClientConversation = must(client.hash.NewClient(user, password, actsAs)).NewConversation()
	return nil
}

func (saramaClient) Token() (*sarama.AccessToken, error) {
	return &sarama.AccessToken{Token: bearerToken()}, nil
}

func saramaConfig() *sarama.Config {
	config := sarama.NewConfig()
	config.Net.TLS.Config = tlsConfig()
	config.Net.TLS.Enable = config.Net.TLS.Config != nil

	login, mechanism := &config.Net.SASL, setting("sasl.mechanism")
	login.Enable, login.Mechanism = mechanism != "", sarama.SASLMechanism(mechanism)
	login.User, login.Password = setting("sasl.username"), setting("sasl.password")
	hashes := map[string]scram.HashGeneratorFcn{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512}
	login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &saramaScram{hash: hashes[mechanism]} }
	login.TokenProvider = saramaClient{}
	user, realm := kerberosPrincipal()
	login.GSSAPI = sarama.GSSAPIConfig{
		AuthType: sarama.KRB5_KEYTAB_AUTH, KeyTabPath: setting("sasl.kerberos.keytab"), Username: user, Realm: realm,
		KerberosConfigPath: os.Getenv("KRB5_CONFIG"), ServiceName: setting("sasl.kerberos.service.name"),
	}
	return config
}

func (saramaClient) produce(server, topic, codec string, records []pair) {
	config := saramaConfig()
	check(config.Producer.Compression.UnmarshalText([]byte(codec)))
	// The asynchronous producer can refuse what is still queued when it is closed. The synchronous one requires this.
	config.Producer.Return.Successes = true
	producer := must(sarama.NewSyncProducer([]string{server}, config))
	var messages []*sarama.ProducerMessage
	for _, record := range records {
		messages = append(messages, &sarama.ProducerMessage{
			Topic: topic, Key: sarama.ByteEncoder(record.key), Value: sarama.ByteEncoder(record.value),
		})
	}
	check(producer.SendMessages(messages))
	check(producer.Close())
}

func (saramaClient) consumeAlone(ctx context.Context, server, topic string) {
	consumer := must(sarama.NewConsumer([]string{server}, saramaConfig()))
	for _, partition := range partitions {
		messages := must(consumer.ConsumePartition(topic, partition, sarama.OffsetOldest)).Messages()
		go func() {
			for message := range messages {
				report(message.Partition, message.Offset, message.Key, message.Value)
			}
		}()
	}
	<-ctx.Done()
}

func (handler saramaClient) consumeInGroup(ctx context.Context, server, topic, group string) {
	config := saramaConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	consumer := must(sarama.NewConsumerGroup([]string{server}, group, config))
	for ctx.Err() == nil {
		check(consumer.Consume(ctx, []string{topic}, handler))
	}
	check(consumer.Close())
}

func (saramaClient) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaClient) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (saramaClient) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		session.MarkMessage(message, "")
		report(message.Partition, message.Offset, message.Key, message.Value)
	}
	return nil
}
