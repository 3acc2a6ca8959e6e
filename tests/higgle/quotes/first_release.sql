-- A store as the first release left it. It holds a rejected counter, a revision that waits at a
-- worse price than was sent, and a pricing escalation.
BEGIN TRANSACTION;
CREATE TABLE accounts (
        name TEXT PRIMARY KEY, pending_minor INTEGER NOT NULL, posted_minor INTEGER NOT NULL
    );
CREATE TABLE approvals (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, deal_id TEXT NOT NULL,
        status TEXT NOT NULL, expires_at INTEGER NOT NULL, body TEXT NOT NULL
    );
CREATE TABLE attempts (
        position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, deal_id TEXT NOT NULL,
        reference TEXT, body TEXT NOT NULL
    );
CREATE TABLE audit (
        number INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
        actor TEXT NOT NULL, detail TEXT NOT NULL, event INTEGER, event_hash TEXT NOT NULL,
        hash TEXT NOT NULL
    );
INSERT INTO "audit" VALUES(1,1798588125,'transition','quote_988209711461','sales','Submitted 12 x 40HC, 4 x 20GP, Shanghai to Rotterdam, for Northgate Outfitters <buying@northgate.example>, asking 25% off. -> validating',NULL,'','5959f9f2c566d4d102b8fe039d614a192f58b1417ec98589a3837eb80ff204df');
INSERT INTO "audit" VALUES(2,1798588125,'transition','quote_988209711461','validator','The request is valid. -> pricing',NULL,'','d192e24004b2f258ac2932293ebc8f4e3ea1a080a09d1bb18e0c831d6392d67b');
INSERT INTO "audit" VALUES(3,1798588125,'transition','quote_988209711461','pricer','Proposed $34,878.88, 20.73% off. -> price_sanity_check',NULL,'','317bb31a8536b9904839f8be1aa68cd1ffabedd6bcc9300543dfca06cd2a1a99');
INSERT INTO "audit" VALUES(4,1798588125,'transition','quote_988209711461','price_critic','The price is too low: the critic''s margin is 5.39%, outside 7% to 50%. Reprice 1 of 2. -> pricing',NULL,'','bc0d32dc659f4b5dfcba264f646873122053346a8f57a3dcbbd245d6166e2701');
INSERT INTO "audit" VALUES(5,1798588125,'transition','quote_988209711461','pricer','Proposed $35,098.88, 20.23% off. -> price_sanity_check',NULL,'','bf30e331e9369f6980b11a10bc2bffdcab2d4911a6ebafb403e45755b8b0a86a');
INSERT INTO "audit" VALUES(6,1798588125,'transition','quote_988209711461','price_critic','The price is too low: the critic''s margin is 5.98%, outside 7% to 50%. Reprice 2 of 2. -> pricing',NULL,'','bcd578b39b9b12ba5bb16e2f6ba739adfa18e67f4053b06e121d2b45479a9326');
INSERT INTO "audit" VALUES(7,1798588125,'transition','quote_988209711461','pricer','Proposed $35,318.88, 19.73% off. -> price_sanity_check',NULL,'','5b1184f4185256480f1527082d870b610da0a04ebf84bc2be40854bd24e12ed8');
INSERT INTO "audit" VALUES(8,1798588125,'guard','quote_988209711461','orchestrator','The price is too low: the critic''s margin is 6.57%, outside 7% to 50%. Reprices used: 2 of 2. To the pricing-super-user. -> pricing_escalation',NULL,'','c2b20f7b6db15785e855a1c61541310a46918be8eec15ad55c0cb238f63e9695');
INSERT INTO "audit" VALUES(9,1798588126,'ruling','quote_988209711461','sales','As pricing-super-user: override at $30,800.00, 30% off. -> drafting_contract',NULL,'','47248a5026ffc588bdbe0e995e063d160571ac356acd0d59f98d05194fa75788');
INSERT INTO "audit" VALUES(10,1798588126,'transition','quote_988209711461','drafter','Drafted 8 clauses. -> contract_sanity_check',NULL,'','1544ffa425d7c1992f0706cd36e8265dbb17cbf773d71738adbe7e49b7ac34b9');
INSERT INTO "audit" VALUES(11,1798588126,'transition','quote_988209711461','contract_critic','The contract is cleared. -> pending_sales_approval',NULL,'','3a7b22a3ce416bc0bd20c18bf08906dd0e9f6465cbb178e18cb66a6faf6ab65e');
INSERT INTO "audit" VALUES(12,1798588127,'ruling','quote_988209711461','sales','As sales-owner: approve at $30,800.00, 30% off. -> sending',NULL,'','bf9a01c1c8da844d9c45c38e79e06d47c93095baa8d4c847b053006b567efd23');
INSERT INTO "audit" VALUES(13,1798588127,'transition','quote_988209711461','dispatcher','Using approval 1. -> sending',NULL,'','827c769ba613c7ef841686b5c9f8dc68c286b9e1ff29d3c96d33fcdbb3dfd7fe');
INSERT INTO "audit" VALUES(14,1798588127,'transition','quote_988209711461','dispatcher','Sent: .higgle/outbox/quote_988209711461-1.eml. -> sent',NULL,'','07c7a7c6b69b54d5bcdc2ef9ac52f4630098d328ae3d53884e9591f79739f8e0');
INSERT INTO "audit" VALUES(15,1798588129,'transition','quote_988209711461','sales','The customer asks for 35% off. -> pricing',NULL,'','84a775154a90e202a93ddaf1d67500d882c7ad13fc56e648516e0369e7d446a3');
INSERT INTO "audit" VALUES(16,1798588129,'transition','quote_988209711461','pricer','Proposed $34,878.88, 20.73% off. -> price_sanity_check',NULL,'','32dfb84cd9eca6b98e45d669f1e9a45e51cd8b3308648735fbea3271eaf1779f');
INSERT INTO "audit" VALUES(17,1798588129,'transition','quote_988209711461','price_critic','The price is too low: the critic''s margin is 5.39%, outside 7% to 50%. Reprice 1 of 2. -> pricing',NULL,'','d48b862650a36fc372e5e4c8de7264a6bb5ec76e4db7cd188fd3ee436e679357');
INSERT INTO "audit" VALUES(18,1798588129,'transition','quote_988209711461','pricer','Proposed $35,098.88, 20.23% off. -> price_sanity_check',NULL,'','120348df476d5376c975263d4e6e30c7eeb13d821a881ed11e4a5b2f53ab108b');
INSERT INTO "audit" VALUES(19,1798588129,'transition','quote_988209711461','price_critic','The price is too low: the critic''s margin is 5.98%, outside 7% to 50%. Reprice 2 of 2. -> pricing',NULL,'','bcca2863cbadd99918af64a4ed5e25b474514e0c2b43a32cad451307dc3bbff9');
INSERT INTO "audit" VALUES(20,1798588129,'transition','quote_988209711461','pricer','Proposed $35,318.88, 19.73% off. -> price_sanity_check',NULL,'','2372557298109dc0c093e797a4b86a4511a77cefc32335521444c11c2bb84149');
INSERT INTO "audit" VALUES(21,1798588129,'guard','quote_988209711461','orchestrator','The price is too low: the critic''s margin is 6.57%, outside 7% to 50%. Reprices used: 2 of 2. To the pricing-super-user. -> pricing_escalation',NULL,'','430e0357a9125fa2d516b561abc85fb662eac901b9ed72e613875b8db9c03167');
INSERT INTO "audit" VALUES(22,1798588130,'ruling','quote_988209711461','sales','As pricing-super-user: approve at $35,318.88, 19.73% off. -> drafting_contract',NULL,'','3366e5a3429f6f846fe1766065f6247c96d0ddeb050d8176c8ea6ed8d82176ab');
INSERT INTO "audit" VALUES(23,1798588130,'transition','quote_988209711461','drafter','Drafted 8 clauses. -> contract_sanity_check',NULL,'','d389909b453f352dc36d1ddab7caa3190e24fa1a0574e44492929357988ec8e6');
INSERT INTO "audit" VALUES(24,1798588130,'transition','quote_988209711461','contract_critic','The contract is cleared. -> pending_sales_approval',NULL,'','508b8d441869c1f3f6763d81eb1b5544f327ac1ffff0d40e836ea2646ae573c9');
INSERT INTO "audit" VALUES(25,1798588131,'ruling','quote_988209711461','sales','As sales-owner: reject at $35,318.88, 19.73% off. Too deep. -> rejected',NULL,'','22171e1fda4b2394a3bd65b3e95aeea5a14f65e74b5cdbc8ec89a33dccd5e92d');
INSERT INTO "audit" VALUES(26,1798588132,'transition','quote_3769cfa3e90f','sales','Submitted 12 x 40HC, 4 x 20GP, Shanghai to Rotterdam, for Northgate Outfitters <buying@northgate.example>, asking 25% off. -> validating',NULL,'','10041eb6be8cbf147a55a266a3c748726f7fc49d50ad6f587c89a8f2e5ce8aad');
INSERT INTO "audit" VALUES(27,1798588132,'transition','quote_3769cfa3e90f','validator','The request is valid. -> pricing',NULL,'','734e8fe5edc120461f9620ef46a8851d0ebb37d71d543c8b702421c0f555b2c0');
INSERT INTO "audit" VALUES(28,1798588132,'transition','quote_3769cfa3e90f','pricer','Proposed $34,878.88, 20.73% off. -> price_sanity_check',NULL,'','4e21cd632f083ff41f7d45ffa0ad702bc661651425282c61cccf20a2b46dd556');
INSERT INTO "audit" VALUES(29,1798588132,'transition','quote_3769cfa3e90f','price_critic','The price is too low: the critic''s margin is 5.39%, outside 7% to 50%. Reprice 1 of 2. -> pricing',NULL,'','319949fee22ad5faffe507578a4b1874edc53e65419608b61d93edfd96e7fd76');
INSERT INTO "audit" VALUES(30,1798588132,'transition','quote_3769cfa3e90f','pricer','Proposed $35,098.88, 20.23% off. -> price_sanity_check',NULL,'','0540ff911de6f69cd0363f6b995573813f887cfef4aa3da7791f720ebf166222');
INSERT INTO "audit" VALUES(31,1798588132,'transition','quote_3769cfa3e90f','price_critic','The price is too low: the critic''s margin is 5.98%, outside 7% to 50%. Reprice 2 of 2. -> pricing',NULL,'','d5efc3fe3627c37a0b2ba8ccde6692c3ebb94455d602a89998f5e672f84a51de');
INSERT INTO "audit" VALUES(32,1798588132,'transition','quote_3769cfa3e90f','pricer','Proposed $35,318.88, 19.73% off. -> price_sanity_check',NULL,'','e5d01c489ac26d47804e6cd8a4a4ca92e2f408ad640114ca0a8d8bc66bd53568');
INSERT INTO "audit" VALUES(33,1798588132,'guard','quote_3769cfa3e90f','orchestrator','The price is too low: the critic''s margin is 6.57%, outside 7% to 50%. Reprices used: 2 of 2. To the pricing-super-user. -> pricing_escalation',NULL,'','91b920d749cd3fa55ae246bcd1a9709a91a7c38e60fbde8f11fcc34774887884');
INSERT INTO "audit" VALUES(34,1798588133,'ruling','quote_3769cfa3e90f','sales','As pricing-super-user: override at $30,800.00, 30% off. -> drafting_contract',NULL,'','2ecfe8d64adc00932a70d86579741b5e58d84e198212c2ef5d4348ec59d36198');
INSERT INTO "audit" VALUES(35,1798588133,'transition','quote_3769cfa3e90f','drafter','Drafted 8 clauses. -> contract_sanity_check',NULL,'','aeaccf3f340d7feb3d959630ee0016d40b5b910bd6cfc0ce00a63c16f8671e6f');
INSERT INTO "audit" VALUES(36,1798588133,'transition','quote_3769cfa3e90f','contract_critic','The contract is cleared. -> pending_sales_approval',NULL,'','d2161a8302b8b155bb0827f13a85098068fbd60702c1467e78639e0804308192');
INSERT INTO "audit" VALUES(37,1798588134,'ruling','quote_3769cfa3e90f','sales','As sales-owner: approve at $30,800.00, 30% off. -> sending',NULL,'','efdd95076f7e9f953ff86b31645a7795be5c9af919128483ce65cf1c6a0cd6f4');
INSERT INTO "audit" VALUES(38,1798588134,'transition','quote_3769cfa3e90f','dispatcher','Using approval 1. -> sending',NULL,'','2b53a263fb0e2b08a5fd7fed925e16bacb40b945ca15a43636817ec8fc347562');
INSERT INTO "audit" VALUES(39,1798588134,'transition','quote_3769cfa3e90f','dispatcher','Sent: .higgle/outbox/quote_3769cfa3e90f-1.eml. -> sent',NULL,'','6b9ce9a3a485a8be0b40afac706b92ecf70464a17909208e15e68e9d7dae94f7');
INSERT INTO "audit" VALUES(40,1798588135,'transition','quote_3769cfa3e90f','sales','The customer asks for 35% off. -> pricing',NULL,'','6411166b6febf4b8dd0a2fa40737b4031735e6811ea1936a3523db43e925d02e');
INSERT INTO "audit" VALUES(41,1798588135,'transition','quote_3769cfa3e90f','pricer','Proposed $34,878.88, 20.73% off. -> price_sanity_check',NULL,'','fe9b7e173bc053c408bd85b7992fa5afad822c18bd402f6485c0eff8a2c58c6a');
INSERT INTO "audit" VALUES(42,1798588135,'transition','quote_3769cfa3e90f','price_critic','The price is too low: the critic''s margin is 5.39%, outside 7% to 50%. Reprice 1 of 2. -> pricing',NULL,'','df657d3ea820325a9dff6083737cc4f1e143bad475ea68bb3d16e1b497ea54b4');
INSERT INTO "audit" VALUES(43,1798588135,'transition','quote_3769cfa3e90f','pricer','Proposed $35,098.88, 20.23% off. -> price_sanity_check',NULL,'','c08e1fda623a8ad5d16f8484a0764c5d27b9dd02d446b41a7f1acf18224b13fb');
INSERT INTO "audit" VALUES(44,1798588135,'transition','quote_3769cfa3e90f','price_critic','The price is too low: the critic''s margin is 5.98%, outside 7% to 50%. Reprice 2 of 2. -> pricing',NULL,'','7bdfcddb0f8da6df70e8fcb2ad44e8b028f845abeb1ebd1a9180c414871ec8a2');
INSERT INTO "audit" VALUES(45,1798588135,'transition','quote_3769cfa3e90f','pricer','Proposed $35,318.88, 19.73% off. -> price_sanity_check',NULL,'','cc35a7a986f32025d45ea31022b6f96f30cfab865c9eb84c78d6d132647135bb');
INSERT INTO "audit" VALUES(46,1798588135,'guard','quote_3769cfa3e90f','orchestrator','The price is too low: the critic''s margin is 6.57%, outside 7% to 50%. Reprices used: 2 of 2. To the pricing-super-user. -> pricing_escalation',NULL,'','094f392e0a32d9a64f19852cbf10046508029dbe331d8115d59846ad230582df');
INSERT INTO "audit" VALUES(47,1798588137,'ruling','quote_3769cfa3e90f','sales','As pricing-super-user: approve at $35,318.88, 19.73% off. -> drafting_contract',NULL,'','57a204af60552af47725c1d305a6df7b58afc0eb801bfc359ae29a72222f8ec6');
INSERT INTO "audit" VALUES(48,1798588137,'transition','quote_3769cfa3e90f','drafter','Drafted 8 clauses. -> contract_sanity_check',NULL,'','1e643442d75b71083f4efd0eff10e018972e4dc73081e7d93d481f3782f4c233');
INSERT INTO "audit" VALUES(49,1798588137,'transition','quote_3769cfa3e90f','contract_critic','The contract is cleared. -> pending_sales_approval',NULL,'','74af053e640b14f2e4f05f9640fec5d5fcc996b5b030ea3a5ce8322fe025f338');
INSERT INTO "audit" VALUES(50,1798588138,'transition','quote_83dd187caa62','sales','Submitted 12 x 40HC, 4 x 20GP, Shanghai to Rotterdam, for Northgate Outfitters <buying@northgate.example>, asking 25% off. -> validating',NULL,'','6b3545773e9a4a31b89af25769a5e86e887679d767798afa25a56caa8a79fce0');
INSERT INTO "audit" VALUES(51,1798588138,'transition','quote_83dd187caa62','validator','The request is valid. -> pricing',NULL,'','04c93bf104130d4b13331ed497857dfdedcbe31f773c59b6ecb031ba6453c686');
INSERT INTO "audit" VALUES(52,1798588138,'transition','quote_83dd187caa62','pricer','Proposed $34,878.88, 20.73% off. -> price_sanity_check',NULL,'','4d5e8c200bb5a35f38fd85b872ac7199580767890a502444f057e102e4d73447');
INSERT INTO "audit" VALUES(53,1798588138,'transition','quote_83dd187caa62','price_critic','The price is too low: the critic''s margin is 5.39%, outside 7% to 50%. Reprice 1 of 2. -> pricing',NULL,'','46d2a9a7bf07031aa8e154bb4ffc777f8d80e70c3fe2542934e1df72a2482686');
INSERT INTO "audit" VALUES(54,1798588138,'transition','quote_83dd187caa62','pricer','Proposed $35,098.88, 20.23% off. -> price_sanity_check',NULL,'','860d1b6c3466e7d70ef73239d542761c2daba0bf570a2c07d93878792f2e44d1');
INSERT INTO "audit" VALUES(55,1798588138,'transition','quote_83dd187caa62','price_critic','The price is too low: the critic''s margin is 5.98%, outside 7% to 50%. Reprice 2 of 2. -> pricing',NULL,'','4785ef5405681c28aada3ec1ed2e7debc607ae440ec36c2484343df9d8d56ed5');
INSERT INTO "audit" VALUES(56,1798588138,'transition','quote_83dd187caa62','pricer','Proposed $35,318.88, 19.73% off. -> price_sanity_check',NULL,'','4094e570ee5f7c6049d4098e78ed7d2246d6f8d27ad49c900a896ac026c3ce55');
INSERT INTO "audit" VALUES(57,1798588138,'guard','quote_83dd187caa62','orchestrator','The price is too low: the critic''s margin is 6.57%, outside 7% to 50%. Reprices used: 2 of 2. To the pricing-super-user. -> pricing_escalation',NULL,'','19a8822f190fa2a9c09ca8fb1ac891c337325be3dcc2b87eb340d817b01608f7');
CREATE TABLE audit_head (number INTEGER NOT NULL, hash TEXT NOT NULL);
INSERT INTO "audit_head" VALUES(57,'19a8822f190fa2a9c09ca8fb1ac891c337325be3dcc2b87eb340d817b01608f7');
CREATE TABLE claims (
        session_id TEXT NOT NULL, supplier TEXT NOT NULL, account TEXT NOT NULL,
        amount INTEGER NOT NULL, at INTEGER NOT NULL, held_until INTEGER,
        PRIMARY KEY (session_id, account)
    );
CREATE TABLE journal (
        position INTEGER PRIMARY KEY, owner TEXT NOT NULL, stream TEXT NOT NULL, event TEXT NOT NULL
    );
CREATE TABLE payments (position INTEGER PRIMARY KEY, deal_id TEXT NOT NULL UNIQUE);
CREATE TABLE postings (
        position INTEGER PRIMARY KEY, deal_id TEXT NOT NULL, phase TEXT NOT NULL,
        debit TEXT NOT NULL, credit TEXT NOT NULL,
        amount_minor INTEGER NOT NULL CHECK (amount_minor > 0)
    );
CREATE TABLE purchases (
        id TEXT PRIMARY KEY, created_at INTEGER NOT NULL, seed TEXT NOT NULL,
        transport TEXT NOT NULL, scenario TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    );
CREATE TABLE quotes (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL,
        revision INTEGER NOT NULL, body TEXT NOT NULL
    );
INSERT INTO "quotes" VALUES(1,'quote_988209711461','rejected',25,'{"id":"quote_988209711461","desk":{"name":"Meridian Container Line","email":"quotes@meridian.example","currency":"USD","rates":{"Shanghai to Rotterdam":{"20GP":185000,"40GP":290000,"40HC":305000,"40RF":520000},"Shanghai to Los Angeles":{"20GP":170000,"40GP":235000,"40HC":245000,"40RF":460000},"Santos to Antwerp":{"20GP":125000,"40GP":180000,"40HC":190000,"40RF":410000}},"history":[{"customer":"Northgate Outfitters","discount":"0.06"},{"customer":"Northgate Outfitters","discount":"0.08"},{"customer":"Northgate Outfitters","discount":"0.09"}],"payment_terms":["net 30","net 15","prepaid"],"valid_days":30,"clauses":[{"name":"Carriage","text":"The rates cover port-to-port carriage on {route}, under the carrier''s bill of lading.","containers":[],"commodities":[]},{"name":"Demurrage","text":"Each container has seven days at the port of discharge before demurrage is charged.","containers":[],"commodities":[]},{"name":"Refrigeration","text":"The shipper states the set temperature in writing, and loads the cargo already chilled.","containers":["40RF"],"commodities":[]},{"name":"Dangerous goods","text":"Carriage depends on a dangerous goods declaration that the carrier has accepted.","containers":[],"commodities":["batter","chemical","paint","hazardous"]}],"guardrails":{"steps":30,"max_discount":"0.40","max_quantity":500,"pricer_cost":"0.65","target_margin":{"low":"0.18","high":"0.35"},"iterations":5,"tokens":2000,"critic_cost":"0.75","safe_margin":{"low":"0.07","high":"0.50"},"reprices":2,"reprice_step":"0.005","revisions":3},"models":{}},"rfq":{"customer":"Northgate Outfitters","email":"buying@northgate.example","route":"Shanghai to Rotterdam","commodity":"Lithium-ion batteries","lines":[{"container":"40HC","quantity":12},{"container":"20GP","quantity":4}],"payment_terms":"net 30","special_terms":[],"discount":"0.35"},"revision":25,"status":"rejected","cause":"","findings":["Too deep."],"price":{"discount":"0.1973","lines":[{"container":"40HC","quantity":12,"list_price_minor":305000,"unit_price_minor":244824},{"container":"20GP","quantity":4,"list_price_minor":185000,"unit_price_minor":148500}]},"draft":{"note":"Thank you for your request. Our quote follows.","clauses":[["Validity","This quote may be accepted for 30 days from its date."],["Payment","Northgate Outfitters pays Meridian Container Line on these terms: net 30."],["Taxes","Prices leave out taxes and duties, which Northgate Outfitters bears."],["Changes","A change to the quantities or the terms needs a new quote."],["Liability","The liability of Meridian Container Line is limited to the total of this quote."],["Carriage","The rates cover port-to-port carriage on Shanghai to Rotterdam, under the carrier''s bill of lading."],["Demurrage","Each container has seven days at the port of discharge before demurrage is charged."],["Dangerous goods","Carriage depends on a dangerous goods declaration that the carrier has accepted."]]},"spent":{"steps":0,"iterations":0,"tokens":0,"reprices":0,"revisions":0},"counters":1,"approvals":1,"sends":1,"sent":[{"price":{"discount":"0.3","lines":[{"container":"40HC","quantity":12,"list_price_minor":305000,"unit_price_minor":213500},{"container":"20GP","quantity":4,"list_price_minor":185000,"unit_price_minor":129500}]},"where":".higgle/outbox/quote_988209711461-1.eml"}]}');
INSERT INTO "quotes" VALUES(2,'quote_3769cfa3e90f','pending_sales_approval',24,'{"id":"quote_3769cfa3e90f","desk":{"name":"Meridian Container Line","email":"quotes@meridian.example","currency":"USD","rates":{"Shanghai to Rotterdam":{"20GP":185000,"40GP":290000,"40HC":305000,"40RF":520000},"Shanghai to Los Angeles":{"20GP":170000,"40GP":235000,"40HC":245000,"40RF":460000},"Santos to Antwerp":{"20GP":125000,"40GP":180000,"40HC":190000,"40RF":410000}},"history":[{"customer":"Northgate Outfitters","discount":"0.06"},{"customer":"Northgate Outfitters","discount":"0.08"},{"customer":"Northgate Outfitters","discount":"0.09"}],"payment_terms":["net 30","net 15","prepaid"],"valid_days":30,"clauses":[{"name":"Carriage","text":"The rates cover port-to-port carriage on {route}, under the carrier''s bill of lading.","containers":[],"commodities":[]},{"name":"Demurrage","text":"Each container has seven days at the port of discharge before demurrage is charged.","containers":[],"commodities":[]},{"name":"Refrigeration","text":"The shipper states the set temperature in writing, and loads the cargo already chilled.","containers":["40RF"],"commodities":[]},{"name":"Dangerous goods","text":"Carriage depends on a dangerous goods declaration that the carrier has accepted.","containers":[],"commodities":["batter","chemical","paint","hazardous"]}],"guardrails":{"steps":30,"max_discount":"0.40","max_quantity":500,"pricer_cost":"0.65","target_margin":{"low":"0.18","high":"0.35"},"iterations":5,"tokens":2000,"critic_cost":"0.75","safe_margin":{"low":"0.07","high":"0.50"},"reprices":2,"reprice_step":"0.005","revisions":3},"models":{}},"rfq":{"customer":"Northgate Outfitters","email":"buying@northgate.example","route":"Shanghai to Rotterdam","commodity":"Lithium-ion batteries","lines":[{"container":"40HC","quantity":12},{"container":"20GP","quantity":4}],"payment_terms":"net 30","special_terms":[],"discount":"0.35"},"revision":24,"status":"pending_sales_approval","cause":"","findings":[],"price":{"discount":"0.1973","lines":[{"container":"40HC","quantity":12,"list_price_minor":305000,"unit_price_minor":244824},{"container":"20GP","quantity":4,"list_price_minor":185000,"unit_price_minor":148500}]},"draft":{"note":"Thank you for your request. Our quote follows.","clauses":[["Validity","This quote may be accepted for 30 days from its date."],["Payment","Northgate Outfitters pays Meridian Container Line on these terms: net 30."],["Taxes","Prices leave out taxes and duties, which Northgate Outfitters bears."],["Changes","A change to the quantities or the terms needs a new quote."],["Liability","The liability of Meridian Container Line is limited to the total of this quote."],["Carriage","The rates cover port-to-port carriage on Shanghai to Rotterdam, under the carrier''s bill of lading."],["Demurrage","Each container has seven days at the port of discharge before demurrage is charged."],["Dangerous goods","Carriage depends on a dangerous goods declaration that the carrier has accepted."]]},"spent":{"steps":2,"iterations":0,"tokens":0,"reprices":0,"revisions":0},"counters":1,"approvals":1,"sends":1,"sent":[{"price":{"discount":"0.3","lines":[{"container":"40HC","quantity":12,"list_price_minor":305000,"unit_price_minor":213500},{"container":"20GP","quantity":4,"list_price_minor":185000,"unit_price_minor":129500}]},"where":".higgle/outbox/quote_3769cfa3e90f-1.eml"}]}');
INSERT INTO "quotes" VALUES(3,'quote_83dd187caa62','pricing_escalation',8,'{"id":"quote_83dd187caa62","desk":{"name":"Meridian Container Line","email":"quotes@meridian.example","currency":"USD","rates":{"Shanghai to Rotterdam":{"20GP":185000,"40GP":290000,"40HC":305000,"40RF":520000},"Shanghai to Los Angeles":{"20GP":170000,"40GP":235000,"40HC":245000,"40RF":460000},"Santos to Antwerp":{"20GP":125000,"40GP":180000,"40HC":190000,"40RF":410000}},"history":[{"customer":"Northgate Outfitters","discount":"0.06"},{"customer":"Northgate Outfitters","discount":"0.08"},{"customer":"Northgate Outfitters","discount":"0.09"}],"payment_terms":["net 30","net 15","prepaid"],"valid_days":30,"clauses":[{"name":"Carriage","text":"The rates cover port-to-port carriage on {route}, under the carrier''s bill of lading.","containers":[],"commodities":[]},{"name":"Demurrage","text":"Each container has seven days at the port of discharge before demurrage is charged.","containers":[],"commodities":[]},{"name":"Refrigeration","text":"The shipper states the set temperature in writing, and loads the cargo already chilled.","containers":["40RF"],"commodities":[]},{"name":"Dangerous goods","text":"Carriage depends on a dangerous goods declaration that the carrier has accepted.","containers":[],"commodities":["batter","chemical","paint","hazardous"]}],"guardrails":{"steps":30,"max_discount":"0.40","max_quantity":500,"pricer_cost":"0.65","target_margin":{"low":"0.18","high":"0.35"},"iterations":5,"tokens":2000,"critic_cost":"0.75","safe_margin":{"low":"0.07","high":"0.50"},"reprices":2,"reprice_step":"0.005","revisions":3},"models":{}},"rfq":{"customer":"Northgate Outfitters","email":"buying@northgate.example","route":"Shanghai to Rotterdam","commodity":"Lithium-ion batteries","lines":[{"container":"40HC","quantity":12},{"container":"20GP","quantity":4}],"payment_terms":"net 30","special_terms":[],"discount":"0.25"},"revision":8,"status":"pricing_escalation","cause":"reprice_cap","findings":["The price is too low: the critic''s margin is 6.57%, outside 7% to 50%.","Reprices used: 2 of 2."],"price":{"discount":"0.1973","lines":[{"container":"40HC","quantity":12,"list_price_minor":305000,"unit_price_minor":244824},{"container":"20GP","quantity":4,"list_price_minor":185000,"unit_price_minor":148500}]},"draft":null,"spent":{"steps":7,"iterations":1,"tokens":0,"reprices":2,"revisions":0},"counters":0,"approvals":0,"sends":0,"sent":[]}');
CREATE TABLE reservations (
        deal_id TEXT PRIMARY KEY, buyer TEXT NOT NULL, item TEXT NOT NULL, at INTEGER NOT NULL,
        approvers INTEGER NOT NULL, total_minor INTEGER NOT NULL, body TEXT NOT NULL
    );
CREATE TABLE secret (value BLOB NOT NULL);
CREATE TABLE sessions (
        id TEXT NOT NULL, owner TEXT NOT NULL, opening TEXT NOT NULL, stream TEXT NOT NULL,
        PRIMARY KEY (id, owner)
    );
CREATE TABLE sold (
        supplier TEXT NOT NULL, item TEXT NOT NULL, quantity INTEGER NOT NULL,
        PRIMARY KEY (supplier, item)
    );
CREATE TABLE stock (
        session_id TEXT PRIMARY KEY, supplier TEXT NOT NULL, item TEXT NOT NULL,
        quantity INTEGER NOT NULL, held_until INTEGER
    );
CREATE INDEX purchases_unfinished ON purchases (created_at) WHERE NOT finished;
CREATE INDEX journal_by_stream ON journal (stream, owner);
CREATE INDEX stock_by_item ON stock (supplier, item, held_until, quantity);
CREATE INDEX claims_by_account
        ON claims (supplier, account, at, held_until, amount, session_id);
CREATE INDEX reservations_by_item ON reservations (buyer, item, at, approvers, total_minor);
CREATE INDEX postings_by_deal ON postings (deal_id);
CREATE INDEX approvals_by_deal ON approvals (deal_id);
CREATE INDEX approvals_pending ON approvals (expires_at) WHERE status = 'pending';
CREATE INDEX attempts_by_deal ON attempts (deal_id);
CREATE INDEX attempts_by_reference ON attempts (reference);
CREATE INDEX quotes_by_status ON quotes (status, position);
CREATE INDEX audit_by_subject ON audit (subject);
CREATE INDEX audit_by_kind ON audit (kind);
CREATE TRIGGER audit_is_not_edited BEFORE UPDATE ON audit
        BEGIN SELECT raise(ABORT, 'the audit trail is append-only'); END;
CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit
        BEGIN SELECT raise(ABORT, 'the audit trail is append-only'); END;
COMMIT;
PRAGMA user_version = 1;
