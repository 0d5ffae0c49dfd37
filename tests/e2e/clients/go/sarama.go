package main

import (
	"context"

	"github.com/IBM/sarama"
)

type saramaClient struct{}

func (saramaClient) produce(server, topic, codec string, records []pair) {
	config := sarama.NewConfig()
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
	consumer := must(sarama.NewConsumer([]string{server}, nil))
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
	config := sarama.NewConfig()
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
