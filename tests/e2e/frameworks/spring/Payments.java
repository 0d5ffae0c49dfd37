import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.util.backoff.FixedBackOff;

/**
 * Copies each record from the topic "payments" to "booked" in a transaction. For the payment "forged" it throws after
 * the write, and after three such tries moves the payment to "payments-dlt".
 */
@EnableAutoConfiguration
public class Payments {
    private final KafkaTemplate<Object, Object> template;

    Payments(KafkaTemplate<Object, Object> template) {
        this.template = template;
    }

    @KafkaListener(id = "booking", topics = "payments")
    void book(String payment) {
        template.send("booked", payment).join();
        if (payment.equals("forged")) {
            throw new IllegalArgumentException(payment);
        }
    }

    @Bean
    AfterRollbackProcessor<Object, Object> afterRollback() {
        var deadLetters = new DeadLetterPublishingRecoverer(template);
        return new DefaultAfterRollbackProcessor<>(deadLetters, new FixedBackOff(0, 2), template, true);
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Payments.class, arguments);
    }
}
