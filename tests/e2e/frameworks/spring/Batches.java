import java.time.Duration;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.support.Acknowledgment;

/**
 * Copies batches from the topic "orders" to "shipped", and acknowledges them by hand. It hands the order named by the
 * system property "refuse" back each time, with all that follow it.
 */
@EnableAutoConfiguration
public class Batches {
    private final KafkaTemplate<String, String> template;

    Batches(KafkaTemplate<String, String> template) {
        this.template = template;
    }

    @KafkaListener(id = "shipping", topics = "orders", batch = "true")
    void ship(List<String> orders, Acknowledgment acknowledgment) {
        int refused = orders.indexOf(System.getProperty("refuse"));
        orders.subList(0, refused < 0 ? orders.size() : refused).forEach(order -> template.send("shipped", order));
        template.flush();
        if (refused < 0) {
            acknowledgment.acknowledge();
        } else {
            acknowledgment.nack(refused, Duration.ofSeconds(1));
        }
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Batches.class, arguments);
    }
}
