"""Built-in texts whose vectors tell what kind of query the model has been given, and where its zero lies."""

# Requests about the conversation or the code on screen. The more a prompt resembles one, the less it needs a memory.
ROUTINE = (
    *("ok", "yes", "no", "thank you", "continue", "wait", "do it again", "that is incorrect", "looks fine to me"),
    *("undo the edit", "explain this code", "what does this mean?", "why?", "summarize the conversation"),
    *("rename it", "refactor this function", "simplify the logic", "clean up this code", "delete these lines"),
    *("move this code to another file", "add a comment", "fix the typo", "change the loop", "change the if statement"),
    *("change the function's parameters", "sort the array", "show the file", "find where this is used"),
    *("what are the options?", "use a different data structure", "explain this programming concept"),
)

# Small talk in other languages. An English-only model finds any two texts in one of them alike, so a query that
# resembles one of these is a query that the model cannot read.
FOREIGN = (
    "我奶奶每天早上都在公园里和她的朋友们一起打太极",
    "祖母は毎朝、公園で友達と一緒に体操をしています",
    "우리 할머니는 매일 아침 공원에서 친구들과 산책을 합니다",
    "Моя бабушка каждое утро гуляет в парке со своими подругами",
    "Η γιαγιά μου περπατάει κάθε πρωί στο πάρκο",
    "جدتي تمشي كل صباح في الحديقة مع صديقاتها",
    "סבתא שלי מטיילת כל בוקר בפארק",
    "मेरी दादी हर सुबह पार्क में टहलती हैं",
    "คุณยายของฉันเดินเล่นในสวนทุกเช้า",
    "Bà tôi đi dạo trong công viên mỗi buổi sáng",
    "Wie ist das, wenn die Nachbarin sich nicht auf diese Geschichte einlassen möchte?",
    "¿Por qué no se puede hacer esto con los vecinos de la casa cuando es una fiesta?",
    "Pourquoi est-ce que les voisins ne sont pas dans le jardin avec cette dame ?",
    "Por que você não pode fazer isso com os vizinhos quando é uma festa?",
    "Perché non si può fare questo con i vicini della casa quando è una festa?",
    "Waarom kunnen de buren het niet met een van deze mensen bespreken?",
    "Dlaczego sąsiedzi nie mogą tego zrobić, kiedy jest już tak późno?",
    "Komşular bunu neden bu akşam için bir kez daha yapamıyor?",
)

# Pairs with nothing in common, which show where a model's zero lies.
UNRELATED = (
    ("The server restarts every night.", "Her sister plays the violin."),
    ("How do I bake bread?", "The compiler rejects this pointer."),
    ("Sort the table by name.", "Rain is expected in Lisbon."),
)
