import org.apache.kafka.clients.admin.NewTopic;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.KafkaTemplate;

/** Declares two topics to KafkaAdmin, sends a record to each partition of both, and ends. */
@EnableAutoConfiguration
public class Declare {
    @Bean
    NewTopic prices() {
        return TopicBuilder.name("prices").partitions(3).replicas(2).compact().build();
    }

    @Bean
    NewTopic orders() {
        return TopicBuilder.name("orders").partitions(3).config("retention.ms", "86400000").build();
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] arguments) {
        try (var application = SpringApplication.run(Declare.class, arguments)) {
            KafkaTemplate<String, String> template = application.getBean(KafkaTemplate.class);
            for (var topic : application.getBeansOfType(NewTopic.class).values()) {
                for (int partition = 0; partition < topic.numPartitions(); partition++) {
                    template.send(topic.name(), partition, "key", topic.name() + "-" + partition).join();
                }
            }
        }
    }
}
